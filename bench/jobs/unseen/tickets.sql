COPY (
  FROM typed_csv('${data}/unseen/tickets.csv', {
    ticket: 'BIGINT', opened: 'DATE', sender: 'VARCHAR', channel: 'VARCHAR', team: 'VARCHAR', stars: 'BIGINT',
    hours: 'DOUBLE', subject: 'VARCHAR', body: 'VARCHAR'})
  WHERE channel != 'phone'
) TO '${out}/tickets.jsonl' (FORMAT json);

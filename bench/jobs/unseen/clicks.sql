COPY (
  FROM read_json('${data}/unseen/clicks.jsonl', format = 'newline_delimited', columns = {
    id: 'BIGINT', kind: 'VARCHAR', session: 'VARCHAR', member: 'BIGINT', page: 'VARCHAR', seconds: 'DOUBLE',
    query: 'VARCHAR', hits: 'BIGINT', value: 'DOUBLE'})
  WHERE kind != 'ping'
) TO '${out}/clicks.csv';

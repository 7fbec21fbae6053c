COPY (
  SELECT channel, count(*) tickets, count_if(regexp_matches(body, '[\w.+-]+@[\w-]+\.[a-z]{2,}')) with_address,
    max(length(body)) longest
  FROM typed_csv('${data}/text.csv', {ticket: 'BIGINT', channel: 'VARCHAR', body: 'VARCHAR'})
  GROUP BY channel ORDER BY channel
) TO '${out}/text.csv';

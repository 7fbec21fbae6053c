SET preserve_insertion_order = false;
COPY (
  SELECT payee, currency, count(*) AS postings, sum(amount) AS total, sum(fee) AS fees, max(id) AS last_id,
    max(branch) AS last_branch, max(posted) AS last_day, count(memo) AS memos, count(account) AS accounts
  FROM (
    SELECT line[2:11]::BIGINT AS id, nullif(trim(line[12:23]), '') AS account, trim(line[24:47]) AS payee,
      line[48:58]::BIGINT * if(line[59] = '-', -0.01, 0.01) AS amount, line[60:65]::BIGINT * 0.01 AS fee,
      line[66:69]::BIGINT AS branch, line[70:79]::DATE AS posted, line[80:82] AS currency,
      nullif(trim(line[83:112]), '') AS memo
    FROM read_csv('${data}/postings.txt', columns = {line: 'VARCHAR'}, header = false, delim = '|', quote = '',
      auto_detect = false)
    WHERE starts_with(line, 'D')
  )
  GROUP BY ALL
) TO '${out}/fixed.csv';

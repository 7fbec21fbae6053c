-- A bank's postings, as fixed widths with a header and a trailer, and the same rows as CSV.
CREATE TABLE postings AS
SELECT i + 1 AS id, 'GB' || lpad(n(i, 301, 99999999)::VARCHAR, 10, '0') AS account,
  pick(i, 302, ['ACME LTD', 'BAKER & SONS', 'CITY WATER BOARD', 'J SMITH', 'NORTHERN RAIL FREIGHT', 'OAK']) AS payee,
  n(i, 303, 5000000) - 1000000 AS pence, n(i, 304, 900) AS fee_pence, n(i, 305, 400) AS branch,
  DATE '2024-01-01' + n(i, 306, 700)::INTEGER AS posted, pick(i, 307, ['EUR', 'GBP', 'USD']) AS currency,
  left(remark(i), 30).trim() AS memo
FROM range(scaled(3000000)) t(i);
COPY (
  SELECT id, account, payee, cents(pence) AS amount, cents(fee_pence) AS fee, branch, posted, currency, memo FROM postings
) TO 'postings.csv';
COPY (
  SELECT 'H20260105'
  UNION ALL
  SELECT printf('D%010d%-12s%-24s%011d%s%06d%4d%s%s%-30s', id, account, payee, abs(pence), if(pence < 0, '-', '+'),
    fee_pence, branch, posted::VARCHAR, currency, memo)
  FROM postings
  UNION ALL
  SELECT printf('T%010d', count(*)) FROM postings
) TO 'postings.txt' (FORMAT csv, HEADER false, QUOTE '', DELIMITER '|');

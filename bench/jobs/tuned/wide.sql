COPY (
  SELECT c11 region, count(*) orders, sum(c35) units, sum(c72) revenue, max(c98) last_order
  FROM read_csv('${data}/wide.csv', header = true, types = {c72: 'DECIMAL(8,2)'})
  WHERE c54 <> 'refunded' GROUP BY c11 ORDER BY c11
) TO '${out}/wide.csv';

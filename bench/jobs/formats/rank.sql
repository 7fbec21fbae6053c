SET preserve_insertion_order = false;
COPY (
  SELECT *, rank() OVER w AS place, dense_rank() OVER w AS level
  FROM read_csv('${data}/bookings.csv', header = true, auto_detect = false,
    columns = {id: 'BIGINT', sku: 'VARCHAR', month: 'VARCHAR', amount: 'DECIMAL(12,2)'})
  WINDOW w AS (PARTITION BY sku ORDER BY amount DESC NULLS LAST)
) TO '${out}/rank.csv';

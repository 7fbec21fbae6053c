-- Two snapshots of a million customers, in no order. In the second, 5% have changed.
CREATE TABLE customers AS
SELECT 1 + i * 7919 % scaled(1000000) AS customer_id, 'Customer#' || lpad(customer_id::VARCHAR, 9, '0') AS name,
  pick(i, 61, ['AUTOMOBILE', 'BUILDING', 'FURNITURE', 'HOUSEHOLD', 'MACHINERY']) AS segment,
  maybe(i, 62, 10, 'City ' || n(i, 63, 5000)) AS city, cents(n(i, 64, 1000000)) AS credit_limit,
  DATE '2026-01-01' AS day
FROM range(scaled(1000000)) t(i);
COPY customers TO 'dimension.csv';
COPY (
  SELECT * REPLACE (if(n(customer_id, 65, 100) < 5, 'City of ' || word(customer_id, 66), city) AS city, day + 1 AS day)
  FROM customers
) TO 'dimension_next.csv';

COPY (
  SELECT sum(price * discount) AS revenue FROM '${data}/lineitem_6m.parquet'
  WHERE shipdate >= DATE '1994-01-01' AND shipdate < DATE '1995-01-01'
    AND discount BETWEEN 0.05 AND 0.07 AND quantity < 24
) TO '${out}/q6.csv';

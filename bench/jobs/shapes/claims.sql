COPY (
  FROM '${data}/claims.parquet' WHERE year(filed) = 2024
) TO '${out}/claims.csv';

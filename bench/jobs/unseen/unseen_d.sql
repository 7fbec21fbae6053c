COPY (
  FROM '${data}/unseen/d.parquet' WHERE year(filed) = 2024
) TO '${out}/unseen_d.csv';

COPY (
  SELECT *, m4 - m0 AS spread FROM '${data}/unseen/a.parquet' WHERE m0 > -5
) TO '${out}/unseen_a.parquet' (COMPRESSION snappy);

COPY (
  SELECT *, amount - coalesce(fee, 0) AS net FROM '${data}/unseen/payments.parquet' WHERE NOT declined
) TO '${out}/payments.parquet' (COMPRESSION snappy);

COPY (
  SELECT *, m4 - m0 AS spread FROM '${data}/weather.parquet' WHERE m0 > -5
) TO '${out}/weather.parquet' (COMPRESSION snappy);

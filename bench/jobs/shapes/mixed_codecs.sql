COPY (
  FROM '${data}/trips/*.parquet' WHERE fare > 35 AND passengers >= 2
) TO '${out}/mixed_codecs.csv';

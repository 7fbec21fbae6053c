COPY (
  SELECT *, fare + coalesce(tip, 0) + coalesce(toll, 0) AS total
  FROM '${data}/trips_polars_lz4.parquet' WHERE km > 0.5
) TO '${out}/polars_lz4.parquet' (COMPRESSION zstd);

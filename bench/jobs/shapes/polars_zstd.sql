SET preserve_insertion_order = false;
COPY (
  SELECT zone, payment, count(*) AS trips, avg(km) AS km, sum(fare) AS fares, count(tip) AS tipped
  FROM '${data}/trips_polars_zstd.parquet' GROUP BY ALL
) TO '${out}/polars_zstd.csv';

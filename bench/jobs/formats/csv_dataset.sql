SET preserve_insertion_order = false;
COPY (
  SELECT *, year(shipdate) * 100 + month(shipdate) AS month FROM lineitem('${data}/lineitem.csv')
) TO '${out}/csv_dataset' (FORMAT parquet, COMPRESSION snappy, PARTITION_BY month);

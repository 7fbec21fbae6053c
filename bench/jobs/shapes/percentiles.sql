SET preserve_insertion_order = false;
COPY (
  SELECT suppkey, found[1] AS p50, found[2] AS p90, found[3] AS p99
  FROM (
    SELECT suppkey, quantile_cont(price::DOUBLE, [0.5, 0.9, 0.99]) AS found
    FROM '${data}/lineitem_6m.parquet' GROUP BY ALL
  )
) TO '${out}/percentiles.csv';

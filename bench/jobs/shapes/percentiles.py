import polars as pl
from polars import col

from peer import parquet, write

price = col("price").cast(pl.Float64)
groups = parquet("lineitem_6m.parquet").group_by("suppkey")
rows = groups.agg(p50=price.median(), p90=price.quantile(0.9, "linear"), p99=price.quantile(0.99, "linear"))
write("percentiles.csv", rows)

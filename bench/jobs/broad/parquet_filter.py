from polars import col

from peer import parquet, write

rows = parquet("lineitem_6m.parquet").filter(col("shipmode").is_in(["AIR", "RAIL"]), col("quantity") > 20)
write("parquet_filter.parquet", rows)

from polars import col

from peer import parquet, write

rows = (
    parquet("carts.parquet")
    .filter(col("items").list.len() > 0)
    .select(col("id").alias("order_id"), "day", col("customer").struct["city"], "status", "items")
    .explode("items")
    .unnest("items")
)
write("parquet_items.csv", rows)

import polars as pl
from polars import col

from peer import DATA, DATE, INT, MONEY, TEXT, write

ITEM = pl.Struct({"sku": TEXT, "name": TEXT, "quantity": INT, "price": pl.Float64()})
COLUMNS = pl.Schema({
    "id": INT, "day": DATE, "customer": pl.Struct({"city": TEXT}), "status": TEXT, "items": pl.List(ITEM),
})  # fmt: skip
rows = (
    pl.scan_ndjson(f"{DATA}/baskets.jsonl", schema=COLUMNS)
    .filter(col("items").list.len() > 0)
    .select(col("id").alias("order_id"), "day", col("customer").struct["city"], "status", "items")
    .explode("items")
    .unnest("items")
    .with_columns(col("price").cast(MONEY))
)
write("json_items.csv", rows)

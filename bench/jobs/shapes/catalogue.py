import polars as pl
from polars import col

from peer import DATA, DATE, INT, TEXT, write

COLUMNS = pl.Schema({
    "sku": TEXT, "title": TEXT, "brand": TEXT, "price": pl.Float64(), "stock": INT, "organic": pl.Boolean(),
    "grams": pl.Float64(), "added": DATE,
})  # fmt: skip
write("catalogue.jsonl", pl.scan_ndjson(f"{DATA}/catalogue.jsonl", schema=COLUMNS).filter(col("price") > 1))

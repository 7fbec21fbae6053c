import polars as pl

from peer import DATE, ENGINE, INT, OUT, TEXT, csv

COLUMNS = pl.Schema({
    "listing": INT, "host": INT, "name": TEXT, "district": TEXT, "price": pl.Float64(), "rating": pl.Float64(),
    "beds": INT, "instant": pl.Boolean(), "reviewed": DATE, "description": TEXT,
})  # fmt: skip
csv("listings.csv", COLUMNS).sink_parquet(f"{OUT}/listings.parquet", compression="zstd", engine=ENGINE)

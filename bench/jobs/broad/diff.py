import polars as pl
from polars import col

from peer import ORDERS, csv, write

after, before = csv("orders_next.csv", ORDERS), csv("orders.csv", ORDERS)
compared = ORDERS.names()[1:]
new, deleted = col("orderkey_old").is_null(), col("orderkey").is_null()
changed = pl.any_horizontal(col(name).ne_missing(col(f"{name}_old")) for name in compared)
rows = (
    after.join(before, on="orderkey", how="full", suffix="_old")
    .filter(new | deleted | changed)
    .select(
        *(pl.when(deleted).then(col(f"{name}_old")).otherwise(col(name)).alias(name) for name in ORDERS),
        change=pl.when(new).then(pl.lit("new")).when(deleted).then(pl.lit("deleted")).otherwise(pl.lit("changed")),
    )
)
write("diff.csv", rows)

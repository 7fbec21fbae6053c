import polars as pl
from polars import col

from peer import valid_sales, write

groups = valid_sales().group_by("state")
rows = groups.agg(
    orders=pl.len(), units=col("quantity").sum(), revenue=col("amount").sum(), last_order=col("order_date").max()
)
write("totals.csv", rows.sort("state"))

from datetime import date
from decimal import Decimal

from polars import col

from peer import parquet, times, write

lines = parquet("lineitem_6m.parquet")
rows = lines.filter(
    col("shipdate").is_between(date(1994, 1, 1), date(1995, 1, 1), closed="left"),
    col("discount").is_between(Decimal("0.05"), Decimal("0.07")),
    col("quantity") < 24,
).select(revenue=times(col("price"), col("discount"), 4).sum())
write("q6.csv", rows)

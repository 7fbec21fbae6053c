from datetime import date

import polars as pl
from polars import col

from peer import parquet, times, write

lines = parquet("lineitem_6m.parquet")
net = times(col("price"), 1 - col("discount"), 4)
groups = lines.filter(col("shipdate") <= date(1998, 9, 2)).group_by("returnflag", "linestatus")
rows = groups.agg(
    units=col("quantity").sum(),
    base=col("price").sum(),
    net=net.sum(),
    charge=times(net, 1 + col("tax"), 6).sum(),
    avg_units=col("quantity").mean(),
    avg_price=col("price").mean(),
    avg_discount=col("discount").mean(),
    lines=pl.len(),
).sort("returnflag", "linestatus")
write("q1.csv", rows)

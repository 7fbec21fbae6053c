import polars as pl
from polars import col

from peer import LINEITEM, ORDERS, csv, times, write

paired = csv("lineitem.csv", LINEITEM).join(csv("orders.csv", ORDERS), on="orderkey")
groups = paired.group_by(col("orderdate").dt.year().alias("year"), "priority", "shipmode")
write("join_group.csv", groups.agg(lines=pl.len(), revenue=times(col("price"), 1 - col("discount"), 4).sum()))

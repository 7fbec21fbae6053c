from datetime import date

import polars as pl
from polars import col

from peer import write
from tpch import FORMAT, table

late = table("lineitem").filter(col("l_commitdate") < col("l_receiptdate"))
rows = (
    table("orders")
    .join(late, left_on="o_orderkey", right_on="l_orderkey", how="semi")
    .filter(col("o_orderdate").is_between(date(1993, 7, 1), date(1993, 10, 1), closed="left"))
    .group_by("o_orderpriority")
    .agg(orders=pl.len())
    .sort("o_orderpriority")
)
write(f"q4_{FORMAT}.csv", rows)

from datetime import date

from polars import col

from peer import write
from tpch import FORMAT, REVENUE, table

day = date(1995, 3, 15)
rows = (
    table("customer")
    .join(table("orders"), left_on="c_custkey", right_on="o_custkey")
    .join(table("lineitem"), left_on="o_orderkey", right_on="l_orderkey")
    .filter(col("c_mktsegment") == "BUILDING", col("o_orderdate") < day, col("l_shipdate") > day)
    .group_by("o_orderkey", "o_orderdate", "o_shippriority")
    .agg(revenue=REVENUE.sum())
    .sort("revenue", "o_orderdate", "o_orderkey", descending=[True, False, False])
    .head(10)
)
write(f"q3_{FORMAT}.csv", rows)

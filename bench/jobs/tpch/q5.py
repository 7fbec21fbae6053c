from datetime import date

from polars import col

from peer import write
from tpch import FORMAT, REVENUE, table

rows = (
    table("customer")
    .join(table("orders"), left_on="c_custkey", right_on="o_custkey")
    .join(table("lineitem"), left_on="o_orderkey", right_on="l_orderkey")
    .join(table("supplier"), left_on=["l_suppkey", "c_nationkey"], right_on=["s_suppkey", "s_nationkey"])
    .join(table("nation"), left_on="c_nationkey", right_on="n_nationkey")
    .join(table("region"), left_on="n_regionkey", right_on="r_regionkey")
    .filter(col("r_name") == "ASIA", col("o_orderdate").is_between(date(1994, 1, 1), date(1995, 1, 1), closed="left"))
    .group_by("n_name")
    .agg(revenue=REVENUE.sum())
    .sort("revenue", descending=True)
)
write(f"q5_{FORMAT}.csv", rows)

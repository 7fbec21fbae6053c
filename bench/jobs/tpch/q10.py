from datetime import date

from polars import col

from peer import write
from tpch import FORMAT, REVENUE, table

rows = (
    table("customer")
    .join(table("orders"), left_on="c_custkey", right_on="o_custkey")
    .join(table("lineitem"), left_on="o_orderkey", right_on="l_orderkey")
    .join(table("nation"), left_on="c_nationkey", right_on="n_nationkey")
    .filter(
        col("o_orderdate").is_between(date(1993, 10, 1), date(1994, 1, 1), closed="left"),
        col("l_returnflag") == "R",
    )
    .group_by("c_custkey", "c_name", "c_acctbal", "c_phone", "n_name", "c_address", "c_comment")
    .agg(revenue=REVENUE.sum())
    .sort("revenue", "c_custkey", descending=[True, False])
    .head(20)
)
write(f"q10_{FORMAT}.csv", rows)

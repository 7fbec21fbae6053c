from datetime import date

from polars import col

from peer import write
from tpch import FORMAT, REVENUE, table

nation, seller, buyer = table("nation"), col("seller"), col("buyer")
rows = (
    table("supplier")
    .join(table("lineitem"), left_on="s_suppkey", right_on="l_suppkey")
    .join(table("orders"), left_on="l_orderkey", right_on="o_orderkey")
    .join(table("customer"), left_on="o_custkey", right_on="c_custkey")
    .join(nation.select(s_nationkey="n_nationkey", seller="n_name"), on="s_nationkey")
    .join(nation.select(c_nationkey="n_nationkey", buyer="n_name"), on="c_nationkey")
    .filter(
        ((seller == "FRANCE") & (buyer == "GERMANY")) | ((seller == "GERMANY") & (buyer == "FRANCE")),
        col("l_shipdate").is_between(date(1995, 1, 1), date(1996, 12, 31)),
    )
    .group_by("seller", "buyer", year=col("l_shipdate").dt.year())
    .agg(revenue=REVENUE.sum())
    .sort("seller", "buyer", "year")
)
write(f"q7_{FORMAT}.csv", rows)

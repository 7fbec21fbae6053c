from datetime import date

from polars import col

from peer import write
from tpch import FORMAT, REVENUE, table

nation = table("nation")
rows = (
    table("part")
    .join(table("lineitem"), left_on="p_partkey", right_on="l_partkey")
    .join(table("supplier"), left_on="l_suppkey", right_on="s_suppkey")
    .join(table("orders"), left_on="l_orderkey", right_on="o_orderkey")
    .join(table("customer"), left_on="o_custkey", right_on="c_custkey")
    .join(nation.select("n_regionkey", c_nationkey="n_nationkey"), on="c_nationkey")
    .join(table("region"), left_on="n_regionkey", right_on="r_regionkey")
    .join(nation.select(s_nationkey="n_nationkey", seller="n_name"), on="s_nationkey")
    .filter(
        col("r_name") == "AMERICA",
        col("p_type") == "BASIC COATED STEEL",
        col("o_orderdate").is_between(date(1995, 1, 1), date(1996, 12, 31)),
    )
    .group_by(year=col("o_orderdate").dt.year())
    .agg(share=(REVENUE.filter(col("seller") == "BRAZIL").sum() / REVENUE.sum()).round(4))
    .sort("year")
)
write(f"q8_{FORMAT}.csv", rows)

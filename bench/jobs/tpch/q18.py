from polars import col

from peer import write
from tpch import FORMAT, table

lines = table("lineitem")
large = lines.group_by("l_orderkey").agg(units=col("l_quantity").sum()).filter(col("units") > 300)
rows = (
    table("customer")
    .join(table("orders"), left_on="c_custkey", right_on="o_custkey")
    .join(lines, left_on="o_orderkey", right_on="l_orderkey")
    .join(large, left_on="o_orderkey", right_on="l_orderkey", how="semi")
    .group_by("c_name", "c_custkey", "o_orderkey", "o_orderdate", "o_totalprice")
    .agg(quantity=col("l_quantity").sum())
    .sort("o_totalprice", "o_orderdate", "o_orderkey", descending=[True, False, False])
    .head(100)
)
write(f"q18_{FORMAT}.csv", rows)

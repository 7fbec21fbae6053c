from polars import col

from peer import times, write
from tpch import FORMAT, REVENUE, table

rows = (
    table("lineitem")
    .join(table("part"), left_on="l_partkey", right_on="p_partkey")
    .join(table("supplier"), left_on="l_suppkey", right_on="s_suppkey")
    .join(table("orders"), left_on="l_orderkey", right_on="o_orderkey")
    .join(table("nation"), left_on="s_nationkey", right_on="n_nationkey")
    .filter(col("p_name").str.contains("fragile", literal=True))
    .group_by("n_name", year=col("o_orderdate").dt.year())
    .agg(given=(times(col("p_retailprice"), col("l_quantity"), 4) - REVENUE).sum())
    .sort("n_name", "year", descending=[False, True])
)
write(f"q9_{FORMAT}.csv", rows)

from datetime import date

from polars import col

from peer import write
from tpch import FORMAT, REVENUE, table

promoted = REVENUE.filter(col("p_type").str.starts_with("PROMO"))
rows = (
    table("lineitem")
    .join(table("part"), left_on="l_partkey", right_on="p_partkey")
    .filter(col("l_shipdate").is_between(date(1995, 9, 1), date(1995, 10, 1), closed="left"))
    .select(percent=(100 * promoted.sum() / REVENUE.sum()).round(4))
)
write(f"q14_{FORMAT}.csv", rows)

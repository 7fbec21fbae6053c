from datetime import date

from polars import col

from peer import write
from tpch import FORMAT, table

high = col("o_orderpriority").is_in(["1-URGENT", "2-HIGH"])
rows = (
    table("lineitem")
    .join(table("orders"), left_on="l_orderkey", right_on="o_orderkey")
    .filter(
        col("l_shipmode").is_in(["MAIL", "SHIP"]),
        col("l_commitdate") < col("l_receiptdate"),
        col("l_shipdate") < col("l_commitdate"),
        col("l_receiptdate").is_between(date(1994, 1, 1), date(1995, 1, 1), closed="left"),
    )
    .group_by("l_shipmode")
    .agg(high_lines=high.sum(), low_lines=high.not_().sum())
    .sort("l_shipmode")
)
write(f"q12_{FORMAT}.csv", rows)

import polars as pl
from polars import col

from peer import write
from tpch import FORMAT, REVENUE, table


def sale(brand: str, container: str, least: int, size: int) -> pl.Expr:
    return (
        (col("p_brand") == brand)
        & col("p_container").is_in([f"{container} {kind}" for kind in ("BAG", "BOX", "CASE", "PACK")])
        & col("l_quantity").is_between(least, least + 10)
        & col("p_size").is_between(1, size)
    )


rows = (
    table("lineitem")
    .join(table("part"), left_on="l_partkey", right_on="p_partkey")
    .filter(
        col("l_shipmode").is_in(["AIR", "REG AIR"]),
        col("l_shipinstruct") == "DELIVER IN PERSON",
        sale("Brand#12", "SM", 1, 5) | sale("Brand#23", "MED", 10, 10) | sale("Brand#34", "LG", 20, 15),
    )
    # Polars sums no rows to 0, and SQL to null. That shows at a small scale.
    .select(revenue=pl.when(pl.len() > 0).then(REVENUE.sum()))
)
write(f"q19_{FORMAT}.csv", rows)

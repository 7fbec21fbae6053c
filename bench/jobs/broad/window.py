from polars import col

from peer import LINEITEM, csv, write

lines = csv("lineitem.csv", LINEITEM).select("partkey", "lineid", "price", "shipdate")
rows = lines.with_columns(
    so_far=col("price").cum_sum().over("partkey", order_by="lineid"),
    previous=col("shipdate").shift().over("partkey", order_by="lineid"),
)
write("window.csv", rows)

import polars as pl
from polars import col

from peer import valid_sales, write

write("customers.csv", valid_sales().group_by("customer_id").agg(orders=pl.len(), revenue=col("amount").sum()))

import polars as pl
from polars import col

from peer import DATA, valid_sales, write

customers = pl.scan_csv(f"{DATA}/customers.csv", infer_schema=False)
groups = valid_sales().join(customers, on="customer_id").group_by("segment")
write("enrich.csv", groups.agg(orders=pl.len(), revenue=col("amount").sum()).sort("segment"))

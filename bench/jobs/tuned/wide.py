import polars as pl
from polars import col

from peer import DATA, write

orders = pl.scan_csv(f"{DATA}/wide.csv", schema_overrides={"c72": pl.Decimal(18, 2), "c98": pl.Date})
groups = orders.filter(col("c54") != "refunded").group_by(region="c11")
rows = groups.agg(orders=pl.len(), units=col("c35").sum(), revenue=col("c72").sum(), last_order=col("c98").max())
write("wide.csv", rows.sort("region"))

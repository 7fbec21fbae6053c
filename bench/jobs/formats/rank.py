import polars as pl
from polars import col

from peer import DATA, INT, TEXT, write

schema = {"id": INT, "sku": TEXT, "month": TEXT, "amount": pl.Decimal(12, 2)}
bookings = pl.scan_csv(f"{DATA}/bookings.csv", schema=schema)
amount = col("amount").to_physical().cast(INT).fill_null(-1)  # Polars gives a null no rank
ranked = bookings.with_columns(
    place=amount.rank("min", descending=True).over("sku"),
    level=amount.rank("dense", descending=True).over("sku"),
)
write("rank.csv", ranked)

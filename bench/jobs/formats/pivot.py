import polars as pl
from polars import col

from peer import DATA, INT, TEXT, write

MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()

schema = {"id": INT, "sku": TEXT, "month": TEXT, "amount": pl.Decimal(12, 2)}
bookings = pl.scan_csv(f"{DATA}/bookings.csv", schema=schema)
# In Polars, the sum of only nulls is zero.
cells = bookings.group_by("sku", "month").agg(col("amount").sum(), known=col("amount").count())
cells = cells.with_columns(pl.when(col("known") > 0).then(col("amount")))
sheet = cells.group_by("sku").agg(col("amount").filter(col("month") == month).first().alias(month) for month in MONTHS)
write("pivot.csv", sheet)

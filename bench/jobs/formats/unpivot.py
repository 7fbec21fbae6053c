import polars as pl

from peer import DATA, TEXT, write

MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()

schema = {"sku": TEXT, "shop": TEXT} | {month: pl.Decimal(12, 2) for month in MONTHS}
sheet = pl.scan_csv(f"{DATA}/budget.csv", schema=schema)
write("unpivot.csv", sheet.unpivot(MONTHS, index=["sku", "shop"], variable_name="month", value_name="amount"))

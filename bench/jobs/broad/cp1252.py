import polars as pl
from polars import col

from peer import CUSTOMER, DATA, write

decoded = pl.read_csv(f"{DATA}/customer_1252.csv", schema=CUSTOMER, encoding="windows-1252")
write("cp1252.csv", decoded.lazy().with_columns(col("name").str.strip_chars()))

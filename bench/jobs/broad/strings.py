import polars as pl
from polars import col

from peer import CUSTOMER, csv, write

customers = csv("customer.csv", CUSTOMER)
rows = customers.select(
    "custkey",
    col("name").str.strip_chars().str.to_lowercase(),
    col("email").str.to_lowercase(),
    col("phone").str.replace_all("[^0-9]+", ""),
    zip=col("address").str.extract("[0-9]{5}", 0),
).with_columns(domain=col("email").str.extract("@([a-z0-9.-]+)", 1), label=pl.format("{} <{}>", "name", "email"))
write("strings.csv", rows)

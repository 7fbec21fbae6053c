from polars import col

from peer import parquet, write

write("meters.csv", parquet("unseen/meters.parquet").filter(col("tariff") != "Nacht"))

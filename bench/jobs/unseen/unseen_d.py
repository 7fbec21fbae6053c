from polars import col

from peer import parquet, write

write("unseen_d.csv", parquet("unseen/d.parquet").filter(col("filed").dt.year() == 2024))

from polars import col

from peer import parquet, write

write("claims.csv", parquet("claims.parquet").filter(col("filed").dt.year() == 2024))

from polars import col

from peer import parquet, write

write("mixed_codecs.csv", parquet("trips/*.parquet").filter(col("fare") > 35, col("passengers") >= 2))

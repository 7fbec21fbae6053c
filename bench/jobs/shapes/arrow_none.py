from polars import col

from peer import parquet, write

write("arrow_none.jsonl", parquet("trips_arrow_none.parquet").filter(col("payment") == "card"))

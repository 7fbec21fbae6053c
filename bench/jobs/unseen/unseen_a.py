from polars import col

from peer import parquet, write

write("unseen_a.parquet", parquet("unseen/a.parquet").filter(col("m0") > -5).with_columns(spread=col("m4") - col("m0")))

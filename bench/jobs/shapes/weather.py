from polars import col

from peer import parquet, write

write("weather.parquet", parquet("weather.parquet").filter(col("m0") > -5).with_columns(spread=col("m4") - col("m0")))

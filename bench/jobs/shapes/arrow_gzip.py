from polars import col

from peer import parquet, write

write("arrow_gzip.jsonl", parquet("reviews_arrow_gzip.parquet").with_columns(characters=col("body").str.len_chars()))

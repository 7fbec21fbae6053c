from peer import parquet, write

lines = parquet("lineitem_6m.parquet")
write("top100_parquet.csv", lines.sort("price", "lineid", descending=[True, False]).head(100))

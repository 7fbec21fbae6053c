from peer import parquet, write

write("parquet_csv.csv", parquet("lineitem.parquet"))

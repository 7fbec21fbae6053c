import pyarrow.parquet as pq

rows = pq.read_table("weather.parquet")
pq.write_table(rows, "weather.parquet", compression="zstd", row_group_size=250_000, data_page_version="2.0")

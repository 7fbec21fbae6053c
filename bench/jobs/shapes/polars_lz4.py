from polars import col

from peer import ENGINE, OUT, parquet

trips = parquet("trips_polars_lz4.parquet").filter(col("km") > 0.5)
rows = trips.with_columns(total=col("fare") + col("tip").fill_null(0) + col("toll").fill_null(0))
rows.sink_parquet(f"{OUT}/polars_lz4.parquet", compression="zstd", engine=ENGINE)

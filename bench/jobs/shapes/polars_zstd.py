import polars as pl
from polars import col

from peer import parquet, write

groups = parquet("trips_polars_zstd.parquet").group_by("zone", "payment")
rows = groups.agg(trips=pl.len(), km=col("km").mean(), fares=col("fare").sum(), tipped=col("tip").count())
write("polars_zstd.csv", rows)

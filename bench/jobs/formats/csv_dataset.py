import polars as pl
from peer import ENGINE, LINEITEM, OUT, csv
from polars import col

month = col("shipdate").dt.year().cast(pl.Int64) * 100 + col("shipdate").dt.month()
lines = csv("lineitem.csv", LINEITEM).with_columns(month=month)
lines.sink_parquet(
    pl.PartitionBy(f"{OUT}/csv_dataset", key="month", include_key=False),
    compression="snappy",
    mkdir=True,
    engine=ENGINE,
)

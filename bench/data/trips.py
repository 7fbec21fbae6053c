"""Has Polars and pyarrow write the trips: whole, and in ten parts that cover each writer with each codec."""

from pathlib import Path
from typing import Literal

import polars as pl
import pyarrow.parquet as pq

trips, table = pl.read_parquet("trips.parquet"), pq.read_table("trips.parquet")
trips.write_parquet("trips_polars_zstd.parquet", compression="zstd")
trips.write_parquet("trips_polars_lz4.parquet", compression="lz4")
pq.write_table(table, "trips_arrow_none.parquet", compression="none")

CODECS: list[Literal["snappy", "zstd", "gzip", "lz4", "uncompressed"]]
CODECS = ["snappy", "zstd", "gzip", "lz4", "uncompressed"]
Path("trips").mkdir(exist_ok=True)
rows = len(trips) // 10
for i, codec in enumerate(CODECS):
    trips.slice(2 * i * rows, rows).write_parquet(f"trips/{i}_polars_{codec}.parquet", compression=codec)
    part = table.slice((2 * i + 1) * rows, rows)
    pq.write_table(part, f"trips/{i}_pyarrow_{codec}.parquet", compression=codec.replace("uncompressed", "none"))
Path("trips.parquet").unlink()

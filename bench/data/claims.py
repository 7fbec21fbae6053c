from pathlib import Path

import polars as pl

rows = pl.read_parquet(Path("claims.parquet").read_bytes())
rows.write_parquet("claims.parquet", compression="snappy")

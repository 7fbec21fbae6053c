from pathlib import Path

import polars as pl

rows = pl.read_parquet(Path("unseen/d.parquet").read_bytes())
rows.write_parquet("unseen/d.parquet", compression="snappy")

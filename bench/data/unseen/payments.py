from pathlib import Path

import polars as pl

rows = pl.read_parquet(Path("unseen/payments.parquet").read_bytes())
rows.write_parquet("unseen/payments.parquet", compression="zstd")

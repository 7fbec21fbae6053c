"""Has pyarrow write the reviews with gzip."""

from pathlib import Path

import pyarrow.parquet as pq

pq.write_table(pq.read_table("reviews.parquet"), "reviews_arrow_gzip.parquet", compression="gzip")
Path("reviews.parquet").unlink()

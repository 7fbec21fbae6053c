"""Gives each half hour a column of its own."""

import pyarrow.compute as pc
import pyarrow.parquet as pq

rows = pq.read_table("unseen/meters.parquet")
for k in range(48):
    rows = rows.append_column(f"kwh_{k}", pc.list_element(rows["readings"], k))
pq.write_table(rows.drop_columns("readings"), "unseen/meters.parquet", compression="snappy")

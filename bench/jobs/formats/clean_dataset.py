import polars as pl
from peer import ENGINE, OUT, valid_sales

folders = pl.PartitionBy(f"{OUT}/clean_dataset", key="status", include_key=False)
valid_sales().sink_csv(folders, mkdir=True, engine=ENGINE)

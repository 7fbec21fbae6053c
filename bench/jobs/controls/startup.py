import polars as pl

from peer import write

write("startup.csv", pl.LazyFrame({"n": [1]}))

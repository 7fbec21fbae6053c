import polars as pl
from polars import col

from peer import DATA, INT, TEXT, write

COLUMNS = pl.Schema({
    "id": INT, "kind": TEXT, "session": TEXT, "member": INT, "page": TEXT, "seconds": pl.Float64(), "query": TEXT,
    "hits": INT, "value": pl.Float64(),
})  # fmt: skip
write("clicks.csv", pl.scan_ndjson(f"{DATA}/unseen/clicks.jsonl", schema=COLUMNS).filter(col("kind") != "ping"))

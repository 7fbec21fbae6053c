import polars as pl
from polars import col

from peer import DATA, INT, TEXT, write

NESTED = pl.Schema({
    "id": TEXT, "ts": TEXT, "kind": TEXT,
    "user": pl.Struct({"id": INT, "geo": pl.Struct({"country": TEXT})}),
    "page": pl.Struct({"url": TEXT, "latency": pl.Float64()}),
})  # fmt: skip
user, page = col("user").struct, col("page").struct
# Parsing ts afterwards is several times as fast as declaring it a Datetime.
ts = col("ts").str.to_datetime("%Y-%m-%dT%H:%M:%SZ", time_zone="UTC", cache=False)
rows = pl.scan_ndjson(f"{DATA}/events.jsonl", schema=NESTED).select(
    "id", ts, "kind", user["id"].alias("user_id"), user["geo"].struct["country"], page["url"], page["latency"]
)
write("jsonl_parquet.parquet", rows)

import polars as pl
from polars import col

from peer import DATA, INT, TEXT, write

COLUMNS = pl.Schema({
    "ts": TEXT, "service": TEXT, "path": TEXT, "status": INT, "seconds": pl.Float64(), "bytes": INT, "trace": TEXT,
    "cached": pl.Boolean(), "error": TEXT, "user": pl.Struct({"id": INT, "city": TEXT}),
})  # fmt: skip
rows = pl.scan_ndjson(f"{DATA}/requests.jsonl", schema=COLUMNS).with_columns(
    col("ts").str.to_datetime("%Y-%m-%dT%H:%M:%S%.f%:z", time_zone="UTC", cache=False),
    user_id=col("user").struct["id"],
    city=col("user").struct["city"],
)
write("loose_json.parquet", rows.drop("user"))

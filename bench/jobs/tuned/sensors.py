import polars as pl
from polars import col

from peer import INT, TEXT, csv, write

READINGS = pl.Schema({
    "taken": pl.Datetime(), "site": TEXT, "sensor": INT, "temperature": pl.Float64(), "pressure": pl.Float64(),
})  # fmt: skip
groups = csv("sensors.csv", READINGS).group_by("site", "sensor")
rows = groups.agg(
    readings=pl.len(),
    coldest=col("temperature").min(),
    warm=col("temperature").sum() > 12 * pl.len(),
    peak=col("pressure").max(),
    latest=col("taken").max(),
)
write("sensors.csv", rows.sort("site", "sensor"))

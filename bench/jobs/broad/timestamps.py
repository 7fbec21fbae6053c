import polars as pl
from polars import col

from peer import EVENTS, csv, write


def formatted(instant: pl.Expr) -> pl.Expr:
    return instant.dt.convert_time_zone("America/New_York").dt.to_string("%Y%m%d %H:%M:%S")


events = csv("events.csv", EVENTS)
local = col("happened").str.to_datetime("%d/%m/%Y %H:%M:%S", cache=False)
parsed = events.select("user_id", local).with_columns(instant=col("happened").dt.replace_time_zone("Europe/Paris"))
rows = parsed.select(
    "user_id",
    happened=formatted(col("instant")),
    paris_hour=col("happened").dt.hour(),
    due=formatted(col("instant") + pl.duration(hours=36)),
)
write("timestamps.csv", rows)

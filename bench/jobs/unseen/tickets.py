import polars as pl
from polars import col

from peer import DATE, INT, TEXT, csv, write

COLUMNS = pl.Schema({
    "ticket": INT, "opened": DATE, "sender": TEXT, "channel": TEXT, "team": TEXT, "stars": INT, "hours": pl.Float64(),
    "subject": TEXT, "body": TEXT,
})  # fmt: skip
write("tickets.jsonl", csv("unseen/tickets.csv", COLUMNS).filter(col("channel") != "phone"))

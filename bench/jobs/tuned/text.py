import polars as pl
from polars import col

from peer import INT, TEXT, csv, write

tickets = csv("text.csv", pl.Schema({"ticket": INT, "channel": TEXT, "body": TEXT}))
has_address = col("body").str.contains(r"(?-u)[\w.+-]+@[\w-]+\.[a-z]{2,}")
longest = col("body").str.len_chars().max()
rows = tickets.group_by("channel").agg(tickets=pl.len(), with_address=has_address.sum(), longest=longest)
write("text.csv", rows.sort("channel"))

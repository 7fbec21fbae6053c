from polars import col

from peer import EVENTS, csv, write

groups = csv("events.csv", EVENTS).group_by("country", "kind")
write("distinct_median.csv", groups.agg(users=col("user_id").n_unique(), latency=col("latency").median()))

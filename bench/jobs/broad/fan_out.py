from pathlib import Path

from peer import ENGINE, LINEITEM, OUT, csv

# This is faster than a sink with PartitionBy.
Path(f"{OUT}/fan_out").mkdir()
lines = csv("lineitem.csv", LINEITEM).collect(engine=ENGINE)
for (key,), part in lines.partition_by("suppkey", as_dict=True).items():
    part.write_csv(f"{OUT}/fan_out/{key}.csv")

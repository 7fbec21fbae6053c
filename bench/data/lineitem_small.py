"""Cuts lineitem.csv into files of 300 rows."""

from itertools import islice
from pathlib import Path

Path("small").mkdir(exist_ok=True)
with open("lineitem.csv", "rb") as lines:
    header = lines.readline()
    for number, rows in enumerate(iter(lambda: b"".join(islice(lines, 300)), b"")):
        Path(f"small/{number:04}.csv").write_bytes(header + rows)

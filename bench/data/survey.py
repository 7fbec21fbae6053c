"""Has pyarrow write the survey with its defaults, which include Snappy."""

from pathlib import Path

import pyarrow.parquet as pq

pq.write_table(pq.read_table("survey.parquet"), "survey_arrow_snappy.parquet")
Path("survey.parquet").unlink()

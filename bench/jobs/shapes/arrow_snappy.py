from polars import col

from peer import parquet, write

wanted = ["respondent", "country", "weight", "rating_1", "choice_2", "score_3", "spent_4", "since_5", "note_1"]
write("arrow_snappy.csv", parquet("survey_arrow_snappy.parquet").select(wanted).filter(col("rating_1") >= 4))

import polars as pl

from peer import DATE, INT, MONEY, TEXT, csv, write

COLUMNS = pl.Schema({
    "respondent": INT, "country": TEXT, "submitted": DATE, "weight": pl.Float64(), "rating_1": INT,
    "choice_1": TEXT, "score_1": pl.Float64(), "agreed_1": pl.Boolean(), "spent_1": MONEY, "since_1": DATE,
    "note_1": TEXT, "rating_2": INT, "choice_2": TEXT, "score_2": pl.Float64(), "agreed_2": pl.Boolean(),
    "spent_2": MONEY, "since_2": DATE, "note_2": TEXT, "rating_3": INT, "choice_3": TEXT, "score_3": pl.Float64(),
    "agreed_3": pl.Boolean(), "spent_3": MONEY, "since_3": DATE, "note_3": TEXT, "rating_4": INT, "choice_4": TEXT,
    "score_4": pl.Float64(), "agreed_4": pl.Boolean(), "spent_4": MONEY, "since_4": DATE, "note_4": TEXT,
    "rating_5": INT, "choice_5": TEXT, "score_5": pl.Float64(), "agreed_5": pl.Boolean(), "spent_5": MONEY,
    "since_5": DATE, "note_5": TEXT, "rating_6": INT, "choice_6": TEXT, "score_6": pl.Float64(),
    "agreed_6": pl.Boolean(), "spent_6": MONEY, "since_6": DATE, "note_6": TEXT, "rating_7": INT, "choice_7": TEXT,
    "score_7": pl.Float64(), "agreed_7": pl.Boolean(), "spent_7": MONEY, "since_7": DATE, "note_7": TEXT,
    "rating_8": INT, "choice_8": TEXT, "score_8": pl.Float64(), "agreed_8": pl.Boolean(), "spent_8": MONEY,
    "since_8": DATE, "note_8": TEXT,
})  # fmt: skip
write("sparse_csv.parquet", csv("survey.csv", COLUMNS))

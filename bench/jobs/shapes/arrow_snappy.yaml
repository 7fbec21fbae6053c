# Nine of 60 columns, for some of the rows, from pyarrow's Parquet with Snappy to CSV.
# bench: {data: [survey], compare_as: {"weight|score_3": DOUBLE}}
version: 1
pipeline: arrow_snappy

params:
  data: data
  out: out

steps:
  - name: input
    read_parquet:
      path: ${data}/survey_arrow_snappy.parquet
      fields:
        respondent: int
        country: string
        weight: float
        rating_1: int
        choice_2: string
        score_3: float
        spent_4: decimal(12,2)
        since_5: date
        note_1: string

  - name: content
    filter: rating_1 >= 4

  - name: result
    write_csv:
      path: ${out}/arrow_snappy.csv

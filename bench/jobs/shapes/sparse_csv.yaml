# A CSV file of 60 columns, most of them often null, to Parquet.
# bench: {data: [survey]}
version: 1
pipeline: sparse_csv

params:
  data: data
  out: out

steps:
  - name: input
    read_csv:
      path: ${data}/survey.csv
      fields:
        respondent: int
        country: string
        submitted: date
        weight: float
        rating_1: int
        choice_1: string
        score_1: float
        agreed_1: bool
        spent_1: decimal(12,2)
        since_1: date
        note_1: string
        rating_2: int
        choice_2: string
        score_2: float
        agreed_2: bool
        spent_2: decimal(12,2)
        since_2: date
        note_2: string
        rating_3: int
        choice_3: string
        score_3: float
        agreed_3: bool
        spent_3: decimal(12,2)
        since_3: date
        note_3: string
        rating_4: int
        choice_4: string
        score_4: float
        agreed_4: bool
        spent_4: decimal(12,2)
        since_4: date
        note_4: string
        rating_5: int
        choice_5: string
        score_5: float
        agreed_5: bool
        spent_5: decimal(12,2)
        since_5: date
        note_5: string
        rating_6: int
        choice_6: string
        score_6: float
        agreed_6: bool
        spent_6: decimal(12,2)
        since_6: date
        note_6: string
        rating_7: int
        choice_7: string
        score_7: float
        agreed_7: bool
        spent_7: decimal(12,2)
        since_7: date
        note_7: string
        rating_8: int
        choice_8: string
        score_8: float
        agreed_8: bool
        spent_8: decimal(12,2)
        since_8: date
        note_8: string

  - name: result
    write_parquet:
      path: ${out}/sparse_csv.parquet

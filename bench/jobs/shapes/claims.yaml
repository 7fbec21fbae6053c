# One year of claims of 60 columns, from Polars' Parquet with Snappy to CSV.
# bench: {data: [claims], compare_as: {"paid_.*": DOUBLE}}
version: 1
pipeline: claims

params:
  data: data
  out: out

steps:
  - name: input
    read_parquet:
      path: ${data}/claims.parquet
      fields:
        claim: int
        insurer: string
        filed: date
        code_0: string
        paid_0: float
        days_0: int
        code_1: string
        paid_1: float
        days_1: int
        code_2: string
        paid_2: float
        days_2: int
        code_3: string
        paid_3: float
        days_3: int
        code_4: string
        paid_4: float
        days_4: int
        code_5: string
        paid_5: float
        days_5: int
        code_6: string
        paid_6: float
        days_6: int
        code_7: string
        paid_7: float
        days_7: int
        code_8: string
        paid_8: float
        days_8: int
        code_9: string
        paid_9: float
        days_9: int
        code_10: string
        paid_10: float
        days_10: int
        code_11: string
        paid_11: float
        days_11: int
        code_12: string
        paid_12: float
        days_12: int
        code_13: string
        paid_13: float
        days_13: int
        code_14: string
        paid_14: float
        days_14: int
        code_15: string
        paid_15: float
        days_15: int
        code_16: string
        paid_16: float
        days_16: int
        code_17: string
        paid_17: float
        days_17: int
        code_18: string
        paid_18: float
        days_18: int

  - name: recent
    filter: year(filed) == 2024

  - name: result
    write_csv:
      path: ${out}/claims.csv

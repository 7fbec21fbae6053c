# Weather readings with gaps, from pyarrow's Parquet with zstd to Parquet.
# DuckDB's dictionary takes the two zeros of a float for one value, so those columns are compared as decimals.
# bench: {data: [weather], compare_as: {"m0|spread": "DECIMAL(30,20)"}}
version: 1
pipeline: weather

params:
  data: data
  out: out

steps:
  - name: input
    read_parquet:
      path: ${data}/weather.parquet
      fields:
        station: string
        observed: timestamp
        m0: float
        m1: float
        m2: int
        m3: string
        m4: float
        m5: float
        m6: int
        m7: string
        m8: float
        m9: float
        m10: int
        m11: string
        m12: float
        m13: float
        m14: int
        m15: string
        m16: float
        m17: float
        m18: int
        m19: string
        m20: float
        m21: float

  - name: plausible
    filter: m0 > -5

  - name: converted
    compute:
      spread: m4 - m0

  - name: result
    write_parquet:
      path: ${out}/weather.parquet

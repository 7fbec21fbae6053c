# Floats and nulls, from pyarrow's uncompressed Parquet to JSON Lines.
# bench: {data: [trips], compare_as: {started: TIMESTAMPTZ}}
version: 1
pipeline: arrow_none

params:
  data: data
  out: out

steps:
  - name: input
    read_parquet:
      path: ${data}/trips_arrow_none.parquet
      fields:
        trip_id: int
        started: timestamp
        driver: int
        zone: string
        passengers: int
        km: float
        lat: float
        lon: float
        fare: float
        tip: float
        toll: float
        payment: string
        shared: bool

  - name: by_card
    filter: payment == "card"

  - name: result
    write_json:
      path: ${out}/arrow_none.jsonl

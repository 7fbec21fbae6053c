# A few of the rows of ten Parquet files, from Polars and pyarrow with each of five codecs, to CSV.
# bench: {data: [trips], compare_as: {started: TIMESTAMPTZ, "km|lat|lon|fare|tip|toll": DOUBLE}}
version: 1
pipeline: mixed_codecs

params:
  data: data
  out: out

steps:
  - name: input
    read_parquet:
      path: ${data}/trips/*.parquet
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

  - name: dear
    filter: fare > 35 and passengers >= 2

  - name: result
    write_csv:
      path: ${out}/mixed_codecs.csv

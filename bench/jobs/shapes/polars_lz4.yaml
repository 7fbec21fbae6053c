# Adds a total to most of the rows of Polars' Parquet with LZ4, and writes Parquet with zstd.
# bench: {data: [trips]}
version: 1
pipeline: polars_lz4

params:
  data: data
  out: out

steps:
  - name: input
    read_parquet:
      path: ${data}/trips_polars_lz4.parquet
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

  - name: real
    filter: km > 0.5

  - name: priced
    compute:
      total: fare + coalesce(tip, 0) + coalesce(toll, 0)

  - name: result
    write_parquet:
      path: ${out}/polars_lz4.parquet
      compression: zstd

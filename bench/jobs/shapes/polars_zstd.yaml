# Floats with nulls, by a skewed key, from Polars' Parquet with zstd.
# bench: {data: [trips], any_order: true, compare_as: {km: FLOAT, fares: "DECIMAL(18,2)"}}
version: 1
pipeline: polars_zstd

params:
  data: data
  out: out

steps:
  - name: input
    read_parquet:
      path: ${data}/trips_polars_zstd.parquet
      fields:
        zone: string
        payment: string
        km: float
        fare: float
        tip: float

  - name: totals
    group:
      by: [zone, payment]
      aggregate:
        trips: count()
        km: avg(km)
        fares: sum(fare)
        tipped: count(tip)

  - name: result
    write_csv:
      path: ${out}/polars_zstd.csv

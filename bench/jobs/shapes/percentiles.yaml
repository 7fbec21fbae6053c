# Three percentiles of the price for each of 500 suppliers, from Parquet.
# bench: {data: [lineitem_6m], any_order: true, compare_as: {"p..": "DECIMAL(18,6)"}}
version: 1
pipeline: percentiles

params:
  data: data
  out: out

steps:
  - name: lines
    read_parquet:
      path: ${data}/lineitem_6m.parquet
      fields:
        suppkey: int
        price: decimal(12,2)

  - name: spread
    group:
      by: [suppkey]
      aggregate:
        p50: median(price)
        p90: percentile(price, 90)
        p99: percentile(price, 99)

  - name: result
    write_csv:
      path: ${out}/percentiles.csv

# CSV to Parquet, with Snappy.
# bench: {data: [lineitem]}
version: 1
pipeline: csv_parquet

params:
  data: data
  out: out

steps:
  - name: lines
    read_csv:
      path: ${data}/lineitem.csv
      fields:
        orderkey: int
        partkey: int
        suppkey: int
        lineid: int
        quantity: int
        price: decimal(12,2)
        discount: decimal(4,2)
        tax: decimal(4,2)
        returnflag: string
        linestatus: string
        shipdate: date
        commitdate: date
        receiptdate: date
        shipinstruct: string
        shipmode: string
        comment: string

  - name: result
    write_parquet:
      path: ${out}/csv_parquet.parquet

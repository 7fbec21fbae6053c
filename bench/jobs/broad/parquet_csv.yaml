# Parquet to CSV.
# bench: {data: [lineitem_packed]}
version: 1
pipeline: parquet_csv

params:
  data: data
  out: out

steps:
  - name: lines
    read_parquet:
      path: ${data}/lineitem.parquet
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
    write_csv:
      path: ${out}/parquet_csv.csv

# The 100 dearest lines, from Parquet.
# bench: {data: [lineitem_6m]}
version: 1
pipeline: top100_parquet

params:
  data: data
  out: out

steps:
  - name: lines
    read_parquet:
      path: ${data}/lineitem_6m.parquet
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

  - name: ordered
    sort: {by: [price desc, lineid]}

  - name: best
    limit: 100

  - name: result
    write_csv:
      path: ${out}/top100_parquet.csv

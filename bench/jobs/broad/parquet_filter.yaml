# Parquet to Parquet, keeping about a sixth of the rows.
# bench: {data: [lineitem_6m]}
version: 1
pipeline: parquet_filter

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

  - name: some
    filter: shipmode in ["AIR", "RAIL"] and quantity > 20

  - name: result
    write_parquet:
      path: ${out}/parquet_filter.parquet

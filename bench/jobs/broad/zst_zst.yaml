# Filters one zstd file into another.
# bench: {data: [lineitem_packed]}
version: 1
pipeline: zst_zst

params:
  data: data
  out: out

steps:
  - name: lines
    read_csv:
      path: ${data}/lineitem.csv.zst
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
    filter: quantity > 5

  - name: result
    write_csv:
      path: ${out}/zst_zst.csv.zst

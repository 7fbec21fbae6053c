# Writes one file for each of 500 suppliers.
# bench: {data: [lineitem], any_order: true}
version: 1
pipeline: fan_out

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
    write_csv:
      path: ${out}/fan_out/${row.suppkey}.csv
      stale_files: keep

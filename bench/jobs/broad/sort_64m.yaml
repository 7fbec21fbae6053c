# Sorts 1.5 million lines. It runs under --memory 64MiB.
# bench: {data: [lineitem], flags: [--memory, 64MiB]}
version: 1
pipeline: sort_64m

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

  - name: ordered
    sort: {by: [partkey, lineid]}

  - name: result
    write_csv:
      path: ${out}/sort_64m.csv

# CSV to a Parquet dataset, with a partition for each of 84 months.
# bench: {data: [lineitem], any_order: true}
version: 1
pipeline: csv_dataset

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

  - name: month
    compute:
      month: year(shipdate) * 100 + month(shipdate)

  - name: result
    write_parquet:
      path: ${out}/csv_dataset
      partition_by: [month]
      stale_files: delete

# CSV to gzipped CSV, at each tool's default level: compare the sizes too.
# bench: {data: [orders]}
version: 1
pipeline: csv_gz

params:
  data: data
  out: out

steps:
  - name: orders
    read_csv:
      path: ${data}/orders.csv
      fields:
        orderkey: int
        custkey: int
        status: string
        total: decimal(12,2)
        orderdate: date
        priority: string
        clerk: string
        comment: string

  - name: result
    write_csv:
      path: ${out}/csv_gz.csv.gz

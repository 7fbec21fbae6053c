# The first orders, from CSV to a workbook. DuckDB's writer is a download, so it gives the same rows as CSV, untimed.
# bench: {data: [orders, orders_few], compare_as: {total: "DECIMAL(12,2)"}}
version: 1
pipeline: csv_xlsx

params:
  data: data
  out: out

steps:
  - name: orders
    read_csv:
      path: ${data}/orders_few.csv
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
    write_xlsx:
      path: ${out}/csv_xlsx.xlsx

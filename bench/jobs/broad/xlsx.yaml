# A workbook of 200,000 orders to CSV. DuckDB's reader is a download, so it converts the same rows from CSV, untimed.
# bench: {data: [orders, orders_xlsx]}
version: 1
pipeline: xlsx

params:
  data: data
  out: out

steps:
  - name: orders
    read_xlsx:
      path: ${data}/orders.xlsx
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
      path: ${out}/xlsx.csv

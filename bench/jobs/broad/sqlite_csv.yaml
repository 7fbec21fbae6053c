# Exports a million orders from SQLite.
# bench: {data: [orders, orders_db], compare_as: {total: "DECIMAL(12,2)"}}
version: 1
pipeline: sqlite_csv

params:
  data: data
  out: out

connections:
  db:
    driver: sqlite
    url: ${data}/orders.db

steps:
  - name: orders
    read_table:
      connection: db
      table: orders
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
      path: ${out}/sqlite_csv.csv

# Loads a million orders into a new SQLite file.
# bench: {data: [orders], compare_as: {total: "DECIMAL(12,2)"}}
version: 1
pipeline: csv_sqlite

params:
  data: data
  out: out

connections:
  db:
    driver: sqlite
    url: ${out}/csv_sqlite.db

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
    write_table: {connection: db, table: orders, create: true}

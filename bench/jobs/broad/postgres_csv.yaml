# Exports a million orders from PostgreSQL.
# bench: {data: [orders], any_order: true, postgres: true}
version: 1
pipeline: postgres_csv

params:
  data: data
  out: out
  url: {env: BENCH_POSTGRES}
  password: {secret: true, env: PGPASSWORD}

connections:
  db:
    driver: postgres
    url: ${url}
    password: ${password}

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
      path: ${out}/postgres_csv.csv

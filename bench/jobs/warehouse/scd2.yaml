# Applies a snapshot of a million customers, of whom 5% have changed, to a type-2 dimension in PostgreSQL.
# bench: {data: [dimension], any_order: true, postgres: true}
version: 1
pipeline: scd2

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
  - name: customers
    read_csv:
      path: ${data}/dimension_next.csv
      fields:
        customer_id: int
        name: string
        segment: string
        city: string
        credit_limit: decimal(12,2)
        day: date

  - name: result
    write_table: {connection: db, table: customer, mode: scd2, keys: [customer_id], effective: day}

version: 1
pipeline: postgres_monthly
description: Reloads some months of sales into one table each. A row of any other month is set aside.

params:
  input: ${PROJECT_HOME}/sales.csv
  out: out
  months: {default: "2026-01, 2026-02", description: The months to replace.}
  url: {env: DATABASE_URL, description: "Such as postgres://etl@localhost/warehouse."}
  password: {secret: true, env: DATABASE_PASSWORD}

connections:
  warehouse:
    driver: postgres
    url: ${url}
    password: ${password}

on_error: {to: rejects, max_percent: 2, min_rows: 100}

steps:
  - name: orders
    read_csv:
      path: ${input}
      fields:
        order_id: int
        order_date: date
        state: string
        amount: decimal(10,2)

  - name: sales
    write_table:
      connection: warehouse
      table: sales
      per_month: order_date
      mode: replace
      only: ${months}
      create: true
      keys: [order_id]

  - name: rejects
    write_csv:
      path: ${out}/rejects.csv

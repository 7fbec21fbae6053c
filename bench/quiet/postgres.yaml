# Copies the new rows of a table, on PostgreSQL.
version: 1
pipeline: postgres

params:
  url:
  password: {secret: true, env: PGPASSWORD}

connections:
  db: {driver: postgres, url: "${url}", password: "${password}"}

state: {connection: db}

steps:
  - name: orders
    read_table:
      connection: db
      table: orders
      fields: {id: int, amount: int, updated_at: timestamp}
      incremental: {by: updated_at, key: [id], lookback: 10m}

  - name: load
    write_table: {connection: db, table: loaded, create: true}

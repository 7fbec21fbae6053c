# Copies the new rows of a table, on SQLite.
version: 1
pipeline: sqlite

params:
  url:

connections:
  db: {driver: sqlite, url: "${url}"}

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

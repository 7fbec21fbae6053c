version: 1
pipeline: dimensions
description: Loads the delivered files of customers and exchange rates, each once.

params:
  night: {type: int}

state: {connection: dwh}

steps:
  - name: changes
    read_csv:
      path: ${PROJECT_HOME}/nights/${night}/customers*.csv
      only_new: true
      allow_empty: true
      fields: {customer_id: int, name: string, segment: string, changed: date}

  - name: customer
    description: A new segment starts a version. A new name corrects them all.
    write_table:
      connection: dwh
      table: customer
      mode: scd2
      keys: [customer_id]
      effective: changed
      overwrite: [name]
      create: true
      surrogate_key: customer_key

  - name: published
    read_csv:
      path: ${PROJECT_HOME}/nights/${night}/rates*.csv
      only_new: true
      allow_empty: true
      fields: {currency: string, since: date, euros: "decimal(10,4)"}

  - name: rate
    from: published
    write_table: {connection: dwh, table: rate, mode: upsert, keys: [currency, since], create: true}

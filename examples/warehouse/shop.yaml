version: 1
pipeline: shop
description: Puts a day's new and changed orders into the shop's database.

params:
  night: {type: int}

steps:
  - name: day
    read_csv:
      path: ${PROJECT_HOME}/nights/${night}/orders.csv
      fields: {id: int, customer_id: int, day: date, currency: string, amount: "decimal(10,2)", updated_at: timestamp}

  - name: orders
    write_table: {connection: shop, table: orders, mode: upsert, keys: [id], create: true}

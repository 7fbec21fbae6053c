version: 1
pipeline: sqlite
description: Keeps a table of products up to date from a price list, with the rejects in a table of their own.

params:
  input: ${PROJECT_HOME}/prices.csv
  out: out

connections:
  shop:
    driver: sqlite
    url: ${out}/shop.db

on_error: {to: rejects, max_errors: 10}

steps:
  - name: prices
    read_csv:
      path: ${input}
      fields:
        sku: string
        name: string
        price: decimal(8,2)
        valid_from: date

  - name: products
    write_table:
      connection: shop
      table: products
      mode: upsert
      keys: [sku]
      create: true

  - name: rejects
    write_table:
      connection: shop
      table: rejects
      mode: replace
      create: true
      fields: [error_line, error_codes, error_descriptions, error_record]

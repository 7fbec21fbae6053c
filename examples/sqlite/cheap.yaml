version: 1
pipeline: cheap
description: Prints the products under a price, from the database that sqlite.yaml loads.

params:
  out: out
  under: {default: "10", type: "decimal(8,2)"}

connections:
  shop:
    driver: sqlite
    url: ${out}/shop.db

steps:
  - name: products
    read_table:
      connection: shop
      query: SELECT sku, name, price FROM products WHERE price < ${under} ORDER BY price
      fields:
        sku: string
        name: string
        price: decimal(8,2)

  - name: list
    write_csv:
      path: "-"

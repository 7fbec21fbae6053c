# Nested Parquet to line items: one row for each element of a list, with the fields of its order.
# bench: {data: [carts], any_order: true}
version: 1
pipeline: parquet_items

params:
  data: data
  out: out

steps:
  - name: input
    read_parquet:
      path: ${data}/carts.parquet
      rows: items[]
      fields:
        order_id: {type: int, column: ../id}
        day: {type: date, column: ../day}
        city: {type: string, column: ../customer.city}
        status: {type: string, column: ../status}
        sku: string
        name: string
        quantity: int
        price: decimal(12,2)
        discount: decimal(12,2)

  - name: result
    write_csv:
      path: ${out}/parquet_items.csv

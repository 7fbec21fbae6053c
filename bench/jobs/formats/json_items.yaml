# Nested JSON to line items: one row for each element of an array, with the fields of its order.
# bench: {data: [baskets], any_order: true}
version: 1
pipeline: json_items

params:
  data: data
  out: out

steps:
  - name: input
    read_json:
      path: ${data}/baskets.jsonl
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

  - name: result
    write_csv:
      path: ${out}/json_items.csv

# Turns the pages of an API, in which each order has an array of items, into one row for each item.
version: 1
pipeline: api_export

params:
  input: ${PROJECT_HOME}/pages/*.json
  out: out

steps:
  - name: items
    read_json:
      path: ${input}
      rows: data[].items[]
      fields:
        page: {type: int, column: ../../meta.page}
        order_id: {type: int, column: ../id, required: true}
        placed: {type: timestamp, column: ../placed}
        city: {type: string, column: ../customer.city}
        currency: {type: string, column: ../currency}
        sku: string
        quantity: int
        price: decimal(10,2)
        options: {type: string, optional: true}  # an object, as JSON text
    on_error: {to: rejects, max_errors: 5}

  - name: priced
    compute:
      amount: quantity * price
      colour: json_extract(options, "colour")

  - name: result
    write_json:
      path: ${out}/items.jsonl
      as_json: options

  - name: rejects
    write_csv:
      path: ${out}/item_rejects.csv

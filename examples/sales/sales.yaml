version: 1
pipeline: sales
description: Totals the valid orders of each state, and sets the others aside.

params:
  input: ${PROJECT_HOME}/orders.csv
  out: out

partition_schemas:
  by_state: {partitions: 4}

steps:
  - name: orders
    read_csv:
      path: ${input}
      fields:
        order_date: date
        state: string
        postal_code: string
        quantity: int
        unit_price: decimal(8,2)
    on_error: {to: rejects, max_percent: 2, min_rows: 100}

  - name: check
    validate:
      rules:
        - {field: postal_code, matches: "[0-9]{5}"}
        - {field: quantity, min: 1, max: 1000}
    on_error: {to: rejects, max_percent: 2, min_rows: 100}

  - name: totals
    group:
      by: [state]
      aggregate:
        orders: count()
        revenue: sum(quantity * unit_price)
        last_order: max(order_date)
    partition: {schema: by_state, by: [state]}

  - name: result
    write_csv:
      path: ${out}/totals.csv

  - name: rejects
    write_csv:
      path: ${out}/rejects.csv

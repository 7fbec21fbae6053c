# yaml-language-server: $schema=../sluice.schema.json
version: 1
pipeline: sales
description: Totals the valid orders of each state, and sets the others aside.

# Bad rows go to the step "rejects". Too many of them fail the run, and the old totals stay.
on_error: {to: rejects, max_percent: 2, min_rows: 100}

steps:
  - name: orders
    read_csv:
      path: ${data}/orders.csv
      fields:
        order_date: date
        state: {type: string, required: true}
        quantity: int
        unit_price: decimal(8,2)

  - name: check
    validate:
      rules:
        - {field: quantity, min: 1}

  - name: totals
    group:
      by: [state]
      aggregate:
        orders: count()
        revenue: sum(quantity * unit_price)

  - name: result
    write_csv:
      path: ${out}/totals.csv

  - name: rejects
    write_csv:
      path: ${out}/rejects.csv

version: 1
pipeline: revenue
steps:
  - name: orders
    read_csv:
      path: ${PROJECT_HOME}/orders.csv
      fields: {state: string, order_date: date, quantity: int, unit_price: "decimal(8,2)"}
    on_error: {to: rejects, max_errors: 10}
  - name: totals
    group:
      by: [state]
      aggregate: {revenue: sum(quantity * unit_price)}
  - name: result
    write_csv: {path: out/revenue.csv}
  - name: rejects
    write_csv: {path: out/rejects.csv}

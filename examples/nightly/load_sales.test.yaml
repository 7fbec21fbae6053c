version: 1
cases:
  - name: converts to euros
    given:
      sales:
        fields: [order_id, day, amount, currency]
        rows:
          - [1, 2026-02-27, 100.00, EUR]
          - [2, 2026-02-27, 100.00, GBP]
          - [3, 2026-02-27, 10.01, USD]
    expect:
      table: [{euros: 100}, {euros: 117}, {euros: 9.21}]

  - name: an empty file fails the load
    given: {sales: []}
    status: failed
    message: min_rows

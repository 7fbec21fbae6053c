version: 1
cases:
  - name: adds up each state, and rejects a day that does not exist
    given:
      orders:
        - {state: CA, order_date: 2025-02-27, quantity: 2, unit_price: 1.25}
        - {state: CA, order_date: 2025-02-28, quantity: 1, unit_price: 10}
        - {state: NY, order_date: 2025-02-30, quantity: 1, unit_price: 10}
    expect:
      result:
        - {state: CA, revenue: 12.50}
    expect_rejects:
      orders:
        - {state: NY, error_codes: NOT_DATE}

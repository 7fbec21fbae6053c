version: 1
cases:
  - name: totals by state, without the bad orders
    given:
      orders:
        fields: [order_date, state, postal_code, quantity, unit_price]
        rows:
          - [2025-01-10, CA, "94107", 2, 10.00]
          - [2025-02-30, CA, "94107", 1, 5.00]
          - [2025-03-01, NY, "10001", 3, 1.50]
          - [2025-03-02, CA, "94110", 1, 0.25]
          - [2025-03-03, NY, "1001", 0, 9.99]
    expect:
      result:
        - {state: CA, orders: 2, revenue: 20.25, last_order: 2025-03-02}
        - {state: NY, orders: 1, revenue: 4.50, last_order: 2025-03-01}
      rejects:
        - {error_step: orders, error_fields: order_date}
        - {error_step: check, error_fields: postal_code; quantity}

  - name: the sample file
    expect:
      rejects: {count: 3}
    expect_files:
      result: totals.golden.csv

  - name: shifted columns fail the load
    given:
      orders:
        text: |
          order_date,state,postal_code,quantity,unit_price
          17,2025-01-10,CA,94107,2
    status: failed
    message: rejected

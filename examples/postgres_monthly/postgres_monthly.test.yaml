version: 1
cases:
  - name: only readable orders go to the database
    given:
      orders:
        - [1001, 2026-01-05, CA, 120.00]
        - [1002, 2026-01-32, NY, 35.50]
    expect_input:
      sales: [{order_id: 1001}]
    expect:
      rejects: [{order_id: 1002, error_fields: order_date}]

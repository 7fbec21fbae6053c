version: 1
cases:
  - name: a late order at the mark is loaded, with the version and the rate of its day
    state:
      orders: {mark: 2026-03-02 23:59:00, rows: [{id: 2, updated_at: 2026-03-02 23:59:00}]}
    given:
      versions: [[7, 1, 2026-01-01], [8, 1, 2026-03-03]]
      rates: [[USD, 2026-02-27, 0.9], [USD, 2026-03-03, 0.8]]
      orders:
        - [2, 1, 2026-03-02, USD, 200, 2026-03-02 23:59:00]
        - [3, 1, 2026-03-02, USD, 30, 2026-03-02 23:59:00]
        - [4, 1, 2026-03-03, USD, 10, 2026-03-03 08:00:00]
    expect:
      sale: [{id: 3, customer_key: 7, revenue: 27}, {id: 4, customer_key: 8, revenue: 8}]
    expect_state: {orders: {mark: 2026-03-03 08:00:00}}

  - name: an order without a rate fails the night, and leaves the mark
    state: {orders: {mark: 2026-03-02 23:59:00}}
    given:
      versions: [[7, 1, 2026-01-01]]
      rates: []
      orders: [[4, 1, 2026-03-03, CHF, 400, 2026-03-03 12:00:00]]
    status: failed
    message: CHF
    expect_state: {orders: {mark: 2026-03-02 23:59:00}}

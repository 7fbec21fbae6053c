version: 1
cases:
  - name: only a sale after the late change moves
    given:
      versions: [[7, 1, 2026-01-01], [9, 1, 2026-03-01]]
      sales: [[1, 1, 2026-02-28, 7], [2, 1, 2026-03-01, 7]]
    expect: {sale: [{id: 2, customer_key: 9}]}

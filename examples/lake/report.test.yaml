version: 1
cases:
  - name: adds up one month
    given:
      orders:
        - {month: 2026-01, customer: C1, amount: 20.50}
        - {month: 2026-02, customer: C1, amount: 7.00}
        - {month: 2026-02, customer: C1, amount: 1.10}
    expect:
      result: [{customer: C1, revenue: 8.10}]

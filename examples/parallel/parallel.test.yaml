version: 1
cases:
  - name: each state is totalled once
    expect:
      result:
        - {state: CA, revenue: 100, gross: 110}
        - {state: TX, revenue: 20, gross: 22}

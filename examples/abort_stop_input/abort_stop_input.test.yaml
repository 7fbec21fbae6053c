version: 1
cases:
  - name: counts up to the first later day
    status: stopped
    message: reached 2025-06-03
    expect:
      result: [[home, 2], [prices, 1]]

  - name: counts everything before a late cut-off
    params: {until: 2025-12-31}
    expect:
      result: [[home, 3], [prices, 1], [help, 1]]

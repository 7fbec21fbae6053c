version: 1
cases:
  - name: reads the file of its day
    params: {day: 2026-01-02}
    expect:
      result: [{id: 21, amount: 20.50}, {id: 22, amount: 4.25}]

version: 1
cases:
  - name: a late order goes to its own month
    expect:
      lake:
        - {id: 1, month: 2026-01}
        - {id: 2, month: 2026-01}
        - {id: 3, month: 2026-01}
        - {id: 4, month: 2026-02}
        - {id: 5, month: 2026-02}

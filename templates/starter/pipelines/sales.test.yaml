# yaml-language-server: $schema=../sluice.schema.json
version: 1
cases:
  - name: adds up by state, and rejects an order of nothing
    given:
      orders:
        - {state: CA, quantity: 2, unit_price: 10.00}
        - {state: NY, quantity: 0, unit_price: 3.00}
        - {state: CA, quantity: 1, unit_price: 0.25}
    expect:
      totals:
        - {state: CA, orders: 2, revenue: 20.25}
      rejects:
        - {state: NY, error_fields: quantity}

  # After a change that is meant, `sluice test --update .` rewrites the golden file.
  - name: the sample file
    expect_files:
      result: totals.golden.csv

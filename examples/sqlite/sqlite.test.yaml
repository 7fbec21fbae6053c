version: 1
cases:
  - name: a price with an impossible date never reaches the table
    expect_input:
      products: {count: 5}
    expect_rejects:
      prices: [{sku: "00103", error_codes: NOT_DATE}]

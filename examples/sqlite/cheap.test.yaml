version: 1
cases:
  - name: prints what the query gives
    given:
      products: [["00104", Mug, 6]]
    expect:
      list: [{sku: "00104", price: 6.00}]

version: 1
cases:
  - name: gives each item the fields of its order and its page
    expect:
      result:
        - {page: 1, order_id: 1001, city: Porto, currency: EUR, sku: LAMP, amount: 49.00, colour: green}
        - {page: 1, order_id: 1001, city: Porto, currency: EUR, sku: BULB, amount: 12.40, colour: null}
        - {page: 2, order_id: 1003, city: Lyon, currency: EUR, sku: CHAIR, amount: 95.00, colour: black}
    expect_rejects:
      items:
        - {order_id: "1003", sku: DESK, error_line: 8, error_codes: NOT_INT}

  - name: rejects an item that has no order
    given:
      items:
        - {order_id: 1, sku: A, quantity: 3, price: 1.50}
        - {sku: B, quantity: 1, price: 1}
    expect:
      result:
        - {sku: A, amount: 4.50}
    expect_rejects:
      items:
        - {sku: B, error_codes: REQUIRED}

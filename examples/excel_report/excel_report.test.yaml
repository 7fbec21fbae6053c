version: 1
cases:
  - name: ranks the regions, and sets a bad row aside
    given:
      orders:
        - {order_id: 1, region: East, quantity: 1, unit_price: 10}
        - {order_id: 2, region: West, quantity: 3, unit_price: 10}
        - {order_id: 3, region: West, quantity: two, unit_price: 10}
    expect:
      totals:
        - {region: West, revenue: 30.00, share: 0.75}
        - {region: East, revenue: 10.00, share: 0.25}
      set_aside:
        - {order_id: 3, error_codes: NOT_INT}

  - name: keeps all the digits of a card
    given:
      orders:
        - {order_id: 1, region: East, card: 6100000000000017, quantity: 1, unit_price: 10}
    expect:
      details:
        - {card: 6100000000000017}

version: 1
cases:
  - name: the first day has two orders
    params: {night: 1}
    expect: {orders: [{id: 1}, {id: 2}]}

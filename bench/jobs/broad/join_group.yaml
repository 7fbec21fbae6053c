# Joins 1.5 million lines with a million orders, and groups.
# bench: {data: [lineitem, orders], any_order: true}
version: 1
pipeline: join_group

params:
  data: data
  out: out

steps:
  - name: orders
    read_csv:
      path: ${data}/orders.csv
      fields:
        orderkey: int
        orderdate: date
        priority: string

  - name: lines
    read_csv:
      path: ${data}/lineitem.csv
      fields:
        orderkey: int
        price: decimal(12,2)
        discount: decimal(4,2)
        shipmode: string

  - name: paired
    from: lines
    join: {source: orders, keys: [orderkey]}

  - name: dated
    compute:
      year: year(orderdate)

  - name: totals
    group:
      by: [year, priority, shipmode]
      aggregate:
        lines: count()
        revenue: sum(price * (1 - discount))

  - name: result
    write_csv:
      path: ${out}/join_group.csv

# The orders that are new, changed or deleted between two snapshots of a million.
# bench: {data: [orders], any_order: true}
version: 1
pipeline: diff

params:
  data: data
  out: out

steps:
  - name: before
    read_csv:
      path: ${data}/orders.csv
      fields:
        orderkey: int
        custkey: int
        status: string
        total: decimal(12,2)
        orderdate: date
        priority: string
        clerk: string
        comment: string

  - name: after
    read_csv:
      path: ${data}/orders_next.csv
      fields:
        orderkey: int
        custkey: int
        status: string
        total: decimal(12,2)
        orderdate: date
        priority: string
        clerk: string
        comment: string

  - name: marked
    from: after
    diff: {source: before, keys: [orderkey]}

  - name: changes
    filter: change != "identical"

  - name: result
    write_csv:
      path: ${out}/diff.csv

# Like TPC-H Q18, on Parquet: the orders of over 300 units, with their customers. The lines are used twice.
# bench: {data: [tpch], format: parquet}
version: 1
pipeline: q18_parquet

params:
  data: data
  out: out

steps:
  - name: customer
    read_parquet:
      path: ${data}/tpch/customer.parquet
      fields:
        c_custkey: int
        c_name: string

  - name: orders
    read_parquet:
      path: ${data}/tpch/orders.parquet
      fields:
        o_orderkey: int
        o_custkey: int
        o_totalprice: decimal(15,2)
        o_orderdate: date

  - name: lineitem
    read_parquet:
      path: ${data}/tpch/lineitem.parquet
      fields:
        l_orderkey: int
        l_quantity: decimal(15,2)

  - name: order_sizes
    from: lineitem
    group:
      by: [l_orderkey]
      aggregate:
        units: sum(l_quantity)

  - name: large_orders
    filter: units > 300

  - name: with_orders
    from: customer
    join: {source: orders, keys: [{c_custkey: o_custkey}]}

  - name: with_lines
    join: {source: lineitem, keys: [{o_orderkey: l_orderkey}]}

  - name: only_large
    lookup: {source: large_orders, keys: [{o_orderkey: l_orderkey}], on_miss: drop}

  - name: totals
    group:
      by: [c_name, c_custkey, o_orderkey, o_orderdate, o_totalprice]
      aggregate:
        quantity: sum(l_quantity)

  - name: ordered
    sort: {by: [o_totalprice desc, o_orderdate, o_orderkey]}

  - name: largest
    limit: 100

  - name: result
    write_csv:
      path: ${out}/q18_parquet.csv

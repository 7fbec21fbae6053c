# Like TPC-H Q3, on CSV: the ten largest orders of one segment that are still to be shipped.
# bench: {data: [tpch], format: csv}
version: 1
pipeline: q3_csv

params:
  data: data
  out: out

steps:
  - name: customer
    read_csv:
      path: ${data}/tpch/customer.csv
      fields:
        c_custkey: int
        c_mktsegment: string

  - name: orders
    read_csv:
      path: ${data}/tpch/orders.csv
      fields:
        o_orderkey: int
        o_custkey: int
        o_orderdate: date
        o_shippriority: int

  - name: lineitem
    read_csv:
      path: ${data}/tpch/lineitem.csv
      fields:
        l_orderkey: int
        l_extendedprice: decimal(15,2)
        l_discount: decimal(15,2)
        l_shipdate: date

  - name: with_orders
    from: customer
    join: {source: orders, keys: [{c_custkey: o_custkey}]}

  - name: with_lines
    join: {source: lineitem, keys: [{o_orderkey: l_orderkey}]}

  - name: unshipped
    filter: c_mktsegment == "BUILDING" and o_orderdate < "1995-03-15" and l_shipdate > "1995-03-15"

  - name: totals
    group:
      by: [o_orderkey, o_orderdate, o_shippriority]
      aggregate:
        revenue: sum(l_extendedprice * (1 - l_discount))

  - name: ordered
    sort: {by: [revenue desc, o_orderdate, o_orderkey]}

  - name: largest
    limit: 10

  - name: result
    write_csv:
      path: ${out}/q3_csv.csv

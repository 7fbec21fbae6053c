# Like TPC-H Q10, on CSV: the twenty customers who returned the most of a quarter's orders.
# bench: {data: [tpch], format: csv}
version: 1
pipeline: q10_csv

params:
  data: data
  out: out

steps:
  - name: customer
    read_csv:
      path: ${data}/tpch/customer.csv
      fields:
        c_custkey: int
        c_name: string
        c_address: string
        c_nationkey: int
        c_phone: string
        c_acctbal: decimal(15,2)
        c_comment: string

  - name: orders
    read_csv:
      path: ${data}/tpch/orders.csv
      fields:
        o_orderkey: int
        o_custkey: int
        o_orderdate: date

  - name: lineitem
    read_csv:
      path: ${data}/tpch/lineitem.csv
      fields:
        l_orderkey: int
        l_extendedprice: decimal(15,2)
        l_discount: decimal(15,2)
        l_returnflag: string

  - name: nation
    read_csv:
      path: ${data}/tpch/nation.csv
      fields:
        n_nationkey: int
        n_name: string

  - name: with_orders
    from: customer
    join: {source: orders, keys: [{c_custkey: o_custkey}]}

  - name: with_lines
    join: {source: lineitem, keys: [{o_orderkey: l_orderkey}]}

  - name: with_nation
    lookup: {source: nation, keys: [{c_nationkey: n_nationkey}], take: [n_name]}

  - name: returned
    filter: o_orderdate >= "1993-10-01" and o_orderdate < "1994-01-01" and l_returnflag == "R"

  - name: totals
    group:
      by: [c_custkey, c_name, c_acctbal, c_phone, n_name, c_address, c_comment]
      aggregate:
        revenue: sum(l_extendedprice * (1 - l_discount))

  - name: ordered
    sort: {by: [revenue desc, c_custkey]}

  - name: largest
    limit: 20

  - name: result
    write_csv:
      path: ${out}/q10_csv.csv

# Like TPC-H Q5, on Parquet: a year's revenue in each nation of a region, from suppliers of the same nation.
# bench: {data: [tpch], format: parquet}
version: 1
pipeline: q5_parquet

params:
  data: data
  out: out

steps:
  - name: customer
    read_parquet:
      path: ${data}/tpch/customer.parquet
      fields:
        c_custkey: int
        c_nationkey: int

  - name: orders
    read_parquet:
      path: ${data}/tpch/orders.parquet
      fields:
        o_orderkey: int
        o_custkey: int
        o_orderdate: date

  - name: lineitem
    read_parquet:
      path: ${data}/tpch/lineitem.parquet
      fields:
        l_orderkey: int
        l_suppkey: int
        l_extendedprice: decimal(15,2)
        l_discount: decimal(15,2)

  - name: supplier
    read_parquet:
      path: ${data}/tpch/supplier.parquet
      fields:
        s_suppkey: int
        s_nationkey: int

  - name: nation
    read_parquet:
      path: ${data}/tpch/nation.parquet
      fields:
        n_nationkey: int
        n_name: string
        n_regionkey: int

  - name: region
    read_parquet:
      path: ${data}/tpch/region.parquet
      fields:
        r_regionkey: int
        r_name: string

  - name: with_orders
    from: customer
    join: {source: orders, keys: [{c_custkey: o_custkey}]}

  - name: with_lines
    join: {source: lineitem, keys: [{o_orderkey: l_orderkey}]}

  - name: with_local_supplier
    join: {source: supplier, keys: [{l_suppkey: s_suppkey}, {c_nationkey: s_nationkey}]}

  - name: with_nation
    lookup: {source: nation, keys: [{c_nationkey: n_nationkey}], take: [n_name, n_regionkey]}

  - name: with_region
    lookup: {source: region, keys: [{n_regionkey: r_regionkey}], take: [r_name]}

  - name: wanted
    filter: r_name == "ASIA" and o_orderdate >= "1994-01-01" and o_orderdate < "1995-01-01"

  - name: totals
    group:
      by: [n_name]
      aggregate:
        revenue: sum(l_extendedprice * (1 - l_discount))

  - name: ordered
    sort: {by: [revenue desc]}

  - name: result
    write_csv:
      path: ${out}/q5_parquet.csv

# Like TPC-H Q7, on Parquet: the trade between two nations, each way, in two years.
# bench: {data: [tpch], format: parquet}
version: 1
pipeline: q7_parquet

params:
  data: data
  out: out

steps:
  - name: supplier
    read_parquet:
      path: ${data}/tpch/supplier.parquet
      fields:
        s_suppkey: int
        s_nationkey: int

  - name: lineitem
    read_parquet:
      path: ${data}/tpch/lineitem.parquet
      fields:
        l_orderkey: int
        l_suppkey: int
        l_extendedprice: decimal(15,2)
        l_discount: decimal(15,2)
        l_shipdate: date

  - name: orders
    read_parquet:
      path: ${data}/tpch/orders.parquet
      fields:
        o_orderkey: int
        o_custkey: int

  - name: customer
    read_parquet:
      path: ${data}/tpch/customer.parquet
      fields:
        c_custkey: int
        c_nationkey: int

  - name: nation
    read_parquet:
      path: ${data}/tpch/nation.parquet
      fields:
        n_nationkey: int
        n_name: string

  - name: with_lines
    from: supplier
    join: {source: lineitem, keys: [{s_suppkey: l_suppkey}]}

  - name: with_order
    join: {source: orders, keys: [{l_orderkey: o_orderkey}]}

  - name: with_customer
    join: {source: customer, keys: [{o_custkey: c_custkey}]}

  - name: with_seller
    lookup: {source: nation, keys: [{s_nationkey: n_nationkey}], take: [{seller: n_name}]}

  - name: with_buyer
    lookup: {source: nation, keys: [{c_nationkey: n_nationkey}], take: [{buyer: n_name}]}

  - name: wanted
    filter: >-
      ((seller == "FRANCE" and buyer == "GERMANY") or (seller == "GERMANY" and buyer == "FRANCE"))
      and l_shipdate >= "1995-01-01" and l_shipdate <= "1996-12-31"

  - name: priced
    compute:
      year: year(l_shipdate)
      volume: l_extendedprice * (1 - l_discount)

  - name: totals
    group:
      by: [seller, buyer, year]
      aggregate:
        revenue: sum(volume)

  - name: ordered
    sort: {by: [seller, buyer, year]}

  - name: result
    write_csv:
      path: ${out}/q7_parquet.csv

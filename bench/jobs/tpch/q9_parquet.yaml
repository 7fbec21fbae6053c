# Like TPC-H Q9, on Parquet: the discount given on parts with a word in their name, by nation and year.
# bench: {data: [tpch], format: parquet}
version: 1
pipeline: q9_parquet

params:
  data: data
  out: out

steps:
  - name: lineitem
    read_parquet:
      path: ${data}/tpch/lineitem.parquet
      fields:
        l_orderkey: int
        l_partkey: int
        l_suppkey: int
        l_quantity: decimal(15,2)
        l_extendedprice: decimal(15,2)
        l_discount: decimal(15,2)

  - name: part
    read_parquet:
      path: ${data}/tpch/part.parquet
      fields:
        p_partkey: int
        p_name: string
        p_retailprice: decimal(15,2)

  - name: supplier
    read_parquet:
      path: ${data}/tpch/supplier.parquet
      fields:
        s_suppkey: int
        s_nationkey: int

  - name: orders
    read_parquet:
      path: ${data}/tpch/orders.parquet
      fields:
        o_orderkey: int
        o_orderdate: date

  - name: nation
    read_parquet:
      path: ${data}/tpch/nation.parquet
      fields:
        n_nationkey: int
        n_name: string

  - name: with_part
    from: lineitem
    join: {source: part, keys: [{l_partkey: p_partkey}]}

  - name: with_supplier
    join: {source: supplier, keys: [{l_suppkey: s_suppkey}]}

  - name: with_order
    join: {source: orders, keys: [{l_orderkey: o_orderkey}]}

  - name: with_nation
    lookup: {source: nation, keys: [{s_nationkey: n_nationkey}], take: [n_name]}

  - name: fragile
    filter: contains(p_name, "fragile")

  - name: priced
    compute:
      year: year(o_orderdate)
      amount: p_retailprice * l_quantity - l_extendedprice * (1 - l_discount)

  - name: totals
    group:
      by: [n_name, year]
      aggregate:
        given: sum(amount)

  - name: ordered
    sort: {by: [n_name, year desc]}

  - name: result
    write_csv:
      path: ${out}/q9_parquet.csv

# Like TPC-H Q4, on Parquet: a quarter's orders that had a late line, by priority.
# bench: {data: [tpch], format: parquet}
version: 1
pipeline: q4_parquet

params:
  data: data
  out: out

steps:
  - name: orders
    read_parquet:
      path: ${data}/tpch/orders.parquet
      fields:
        o_orderkey: int
        o_orderdate: date
        o_orderpriority: string

  - name: lineitem
    read_parquet:
      path: ${data}/tpch/lineitem.parquet
      fields:
        l_orderkey: int
        l_commitdate: date
        l_receiptdate: date

  - name: late
    from: lineitem
    filter: l_commitdate < l_receiptdate

  - name: with_late_line
    from: orders
    lookup: {source: late, keys: [{o_orderkey: l_orderkey}], on_miss: drop, on_duplicate: first}

  - name: one_quarter
    filter: o_orderdate >= "1993-07-01" and o_orderdate < "1993-10-01"

  - name: counts
    group:
      by: [o_orderpriority]
      aggregate:
        orders: count()

  - name: ordered
    sort: {by: [o_orderpriority]}

  - name: result
    write_csv:
      path: ${out}/q4_parquet.csv

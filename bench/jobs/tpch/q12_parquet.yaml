# Like TPC-H Q12, on Parquet: a year's late lines for two modes of shipping, by the priority of their orders.
# bench: {data: [tpch], format: parquet}
version: 1
pipeline: q12_parquet

params:
  data: data
  out: out

steps:
  - name: orders
    read_parquet:
      path: ${data}/tpch/orders.parquet
      fields:
        o_orderkey: int
        o_orderpriority: string

  - name: lineitem
    read_parquet:
      path: ${data}/tpch/lineitem.parquet
      fields:
        l_orderkey: int
        l_shipdate: date
        l_commitdate: date
        l_receiptdate: date
        l_shipmode: string

  - name: with_priority
    from: lineitem
    lookup: {source: orders, keys: [{l_orderkey: o_orderkey}], take: [o_orderpriority]}

  - name: late
    filter: >-
      l_shipmode in ["MAIL", "SHIP"] and l_commitdate < l_receiptdate and l_shipdate < l_commitdate
      and l_receiptdate >= "1994-01-01" and l_receiptdate < "1995-01-01"

  - name: totals
    group:
      by: [l_shipmode]
      aggregate:
        high_lines: count_if(o_orderpriority in ["1-URGENT", "2-HIGH"])
        low_lines: count_if(o_orderpriority not in ["1-URGENT", "2-HIGH"])

  - name: ordered
    sort: {by: [l_shipmode]}

  - name: result
    write_csv:
      path: ${out}/q12_parquet.csv

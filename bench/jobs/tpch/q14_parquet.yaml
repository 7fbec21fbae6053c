# Like TPC-H Q14, on Parquet: the share of a month's revenue that came from promoted parts.
# bench: {data: [tpch], format: parquet, compare_as: {percent: 'DECIMAL(8,4)'}}
version: 1
pipeline: q14_parquet

params:
  data: data
  out: out

steps:
  - name: lineitem
    read_parquet:
      path: ${data}/tpch/lineitem.parquet
      fields:
        l_partkey: int
        l_extendedprice: decimal(15,2)
        l_discount: decimal(15,2)
        l_shipdate: date

  - name: part
    read_parquet:
      path: ${data}/tpch/part.parquet
      fields:
        p_partkey: int
        p_type: string

  - name: with_part
    from: lineitem
    lookup: {source: part, keys: [{l_partkey: p_partkey}], take: [p_type]}

  - name: one_month
    filter: l_shipdate >= "1995-09-01" and l_shipdate < "1995-10-01"

  - name: priced
    compute:
      revenue: l_extendedprice * (1 - l_discount)

  - name: share
    group:
      aggregate:
        percent: 'round(100 * sum(starts_with(p_type, "PROMO") ? revenue : 0) / sum(revenue), 4)'

  - name: result
    write_csv:
      path: ${out}/q14_parquet.csv

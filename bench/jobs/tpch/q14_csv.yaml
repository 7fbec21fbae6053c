# Like TPC-H Q14, on CSV: the share of a month's revenue that came from promoted parts.
# bench: {data: [tpch], format: csv, compare_as: {percent: 'DECIMAL(8,4)'}}
version: 1
pipeline: q14_csv

params:
  data: data
  out: out

steps:
  - name: lineitem
    read_csv:
      path: ${data}/tpch/lineitem.csv
      fields:
        l_partkey: int
        l_extendedprice: decimal(15,2)
        l_discount: decimal(15,2)
        l_shipdate: date

  - name: part
    read_csv:
      path: ${data}/tpch/part.csv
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
      path: ${out}/q14_csv.csv

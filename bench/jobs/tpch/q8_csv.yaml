# Like TPC-H Q8, on CSV: one nation's share of a region's market for one type of part, by year.
# bench: {data: [tpch], format: csv, compare_as: {share: 'DECIMAL(8,4)'}}
version: 1
pipeline: q8_csv

params:
  data: data
  out: out

steps:
  - name: part
    read_csv:
      path: ${data}/tpch/part.csv
      fields:
        p_partkey: int
        p_type: string

  - name: lineitem
    read_csv:
      path: ${data}/tpch/lineitem.csv
      fields:
        l_orderkey: int
        l_partkey: int
        l_suppkey: int
        l_extendedprice: decimal(15,2)
        l_discount: decimal(15,2)

  - name: supplier
    read_csv:
      path: ${data}/tpch/supplier.csv
      fields:
        s_suppkey: int
        s_nationkey: int

  - name: orders
    read_csv:
      path: ${data}/tpch/orders.csv
      fields:
        o_orderkey: int
        o_custkey: int
        o_orderdate: date

  - name: customer
    read_csv:
      path: ${data}/tpch/customer.csv
      fields:
        c_custkey: int
        c_nationkey: int

  - name: nation
    read_csv:
      path: ${data}/tpch/nation.csv
      fields:
        n_nationkey: int
        n_name: string
        n_regionkey: int

  - name: region
    read_csv:
      path: ${data}/tpch/region.csv
      fields:
        r_regionkey: int
        r_name: string

  - name: with_lines
    from: part
    join: {source: lineitem, keys: [{p_partkey: l_partkey}]}

  - name: with_supplier
    join: {source: supplier, keys: [{l_suppkey: s_suppkey}]}

  - name: with_order
    join: {source: orders, keys: [{l_orderkey: o_orderkey}]}

  - name: with_customer
    join: {source: customer, keys: [{o_custkey: c_custkey}]}

  - name: with_buyer
    lookup: {source: nation, keys: [{c_nationkey: n_nationkey}], take: [n_regionkey]}

  - name: with_region
    lookup: {source: region, keys: [{n_regionkey: r_regionkey}], take: [r_name]}

  - name: with_seller
    lookup: {source: nation, keys: [{s_nationkey: n_nationkey}], take: [{seller: n_name}]}

  - name: market
    filter: >-
      r_name == "AMERICA" and p_type == "BASIC COATED STEEL"
      and o_orderdate >= "1995-01-01" and o_orderdate <= "1996-12-31"

  - name: priced
    compute:
      year: year(o_orderdate)
      volume: l_extendedprice * (1 - l_discount)

  - name: shares
    group:
      by: [year]
      aggregate:
        share: 'round(sum(seller == "BRAZIL" ? volume : 0) / sum(volume), 4)'

  - name: ordered
    sort: {by: [year]}

  - name: result
    write_csv:
      path: ${out}/q8_csv.csv

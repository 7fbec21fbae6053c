# Like TPC-H Q19, on Parquet: the revenue of three kinds of sale, under one condition on both sides of a join.
# bench: {data: [tpch], format: parquet}
version: 1
pipeline: q19_parquet

params:
  data: data
  out: out

steps:
  - name: lineitem
    read_parquet:
      path: ${data}/tpch/lineitem.parquet
      fields:
        l_partkey: int
        l_quantity: decimal(15,2)
        l_extendedprice: decimal(15,2)
        l_discount: decimal(15,2)
        l_shipinstruct: string
        l_shipmode: string

  - name: part
    read_parquet:
      path: ${data}/tpch/part.parquet
      fields:
        p_partkey: int
        p_brand: string
        p_size: int
        p_container: string

  - name: with_part
    from: lineitem
    join: {source: part, keys: [{l_partkey: p_partkey}]}

  - name: wanted
    filter: >-
      l_shipmode in ["AIR", "REG AIR"] and l_shipinstruct == "DELIVER IN PERSON" and (
        (p_brand == "Brand#12" and p_container in ["SM BAG", "SM BOX", "SM CASE", "SM PACK"]
          and between(l_quantity, 1, 11) and between(p_size, 1, 5))
        or (p_brand == "Brand#23" and p_container in ["MED BAG", "MED BOX", "MED CASE", "MED PACK"]
          and between(l_quantity, 10, 20) and between(p_size, 1, 10))
        or (p_brand == "Brand#34" and p_container in ["LG BAG", "LG BOX", "LG CASE", "LG PACK"]
          and between(l_quantity, 20, 30) and between(p_size, 1, 15)))

  - name: total
    group:
      aggregate:
        revenue: sum(l_extendedprice * (1 - l_discount))

  - name: result
    write_csv:
      path: ${out}/q19_parquet.csv

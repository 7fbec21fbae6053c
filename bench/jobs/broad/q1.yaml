# Like TPC-H Q1, on Parquet.
# bench: {data: [lineitem_6m], compare_as: {"avg_.*": "DECIMAL(18,6)"}}
version: 1
pipeline: q1

params:
  data: data
  out: out

steps:
  - name: lines
    read_parquet:
      path: ${data}/lineitem_6m.parquet
      fields:
        quantity: int
        price: decimal(12,2)
        discount: decimal(4,2)
        tax: decimal(4,2)
        returnflag: string
        linestatus: string
        shipdate: date

  - name: shipped
    filter: shipdate <= "1998-09-02"

  - name: totals
    group:
      by: [returnflag, linestatus]
      aggregate:
        units: sum(quantity)
        base: sum(price)
        net: sum(price * (1 - discount))
        charge: sum(price * (1 - discount) * (1 + tax))
        avg_units: avg(quantity)
        avg_price: avg(price)
        avg_discount: avg(discount)
        lines: count()

  - name: ordered
    sort: {by: [returnflag, linestatus]}

  - name: result
    write_csv:
      path: ${out}/q1.csv

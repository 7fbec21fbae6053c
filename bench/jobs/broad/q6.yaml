# Like TPC-H Q6, on Parquet that is sorted by the date, so six row groups in seven can be skipped.
# bench: {data: [lineitem_6m]}
version: 1
pipeline: q6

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
        shipdate: date

  - name: some
    filter: shipdate >= "1994-01-01" and shipdate < "1995-01-01" and between(discount, 0.05, 0.07) and quantity < 24

  - name: total
    group:
      aggregate:
        revenue: sum(price * discount)

  - name: result
    write_csv:
      path: ${out}/q6.csv

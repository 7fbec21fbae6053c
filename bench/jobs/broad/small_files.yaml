# Groups 5,000 files of 300 rows.
# bench: {data: [lineitem, lineitem_small], any_order: true}
version: 1
pipeline: small_files

params:
  data: data
  out: out

steps:
  - name: lines
    read_csv:
      path: ${data}/small/*.csv
      fields:
        quantity: int
        price: decimal(12,2)
        returnflag: string
        shipmode: string

  - name: totals
    group:
      by: [shipmode, returnflag]
      aggregate:
        lines: count()
        units: sum(quantity)
        revenue: sum(price)

  - name: result
    write_csv:
      path: ${out}/small_files.csv

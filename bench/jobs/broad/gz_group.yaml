# Groups a gzipped CSV file.
# bench: {data: [lineitem_packed], any_order: true}
version: 1
pipeline: gz_group

params:
  data: data
  out: out

steps:
  - name: lines
    read_csv:
      path: ${data}/lineitem.csv.gz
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
      path: ${out}/gz_group.csv

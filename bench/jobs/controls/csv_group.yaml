# The control: the kind of job that Sluice was tuned for.
# bench: {data: [lineitem], any_order: true}
version: 1
pipeline: csv_group

params:
  data: data
  out: out

steps:
  - name: lines
    read_csv:
      path: ${data}/lineitem.csv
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
      path: ${out}/csv_group.csv

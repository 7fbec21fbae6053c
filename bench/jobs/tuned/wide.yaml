# bench: {data: [wide]}
version: 1
pipeline: wide

params:
  data: data
  out: out

steps:
  - name: input
    read_csv:
      path: ${data}/wide.csv
      fields:
        region: {type: string, column: c11}
        quantity: {type: int, column: c35}
        status: {type: string, column: c54}
        amount: {type: "decimal(8,2)", column: c72}
        day: {type: date, column: c98}

  - name: kept
    filter: status != "refunded"

  - name: totals
    group:
      by: [region]
      aggregate:
        orders: count()
        units: sum(quantity)
        revenue: sum(amount)
        last_order: max(day)

  - name: ordered
    sort: {by: [region]}

  - name: result
    write_csv:
      path: ${out}/wide.csv

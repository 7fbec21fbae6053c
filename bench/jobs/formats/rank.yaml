# Ranks the bookings of each article by their amount.
# bench: {data: [budget], any_order: true}
version: 1
pipeline: rank

params:
  data: data
  out: out

steps:
  - name: bookings
    read_csv:
      path: ${data}/bookings.csv
      fields: {id: int, sku: string, month: string, amount: "decimal(12,2)"}

  - name: ranked
    window:
      by: [sku]
      order_by: [amount desc nulls last]
      compute:
        place: rank()
        level: dense_rank()

  - name: result
    write_csv:
      path: ${out}/rank.csv

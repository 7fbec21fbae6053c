# Totals bookings by article, with a column for each month.
# bench: {data: [budget], any_order: true}
version: 1
pipeline: pivot

params:
  data: data
  out: out

steps:
  - name: bookings
    read_csv:
      path: ${data}/bookings.csv
      fields: {sku: string, month: string, amount: "decimal(12,2)"}

  - name: sheet
    pivot:
      by: [sku]
      column: month
      values: [jan, feb, mar, apr, may, jun, jul, aug, sep, oct, nov, dec]
      aggregate: sum(amount)

  - name: result
    write_csv:
      path: ${out}/pivot.csv

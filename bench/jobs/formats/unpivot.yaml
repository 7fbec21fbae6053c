# Turns a sheet with a column for each month into a row for each.
# bench: {data: [budget], any_order: true}
version: 1
pipeline: unpivot

params:
  data: data
  out: out

steps:
  - name: sheet
    read_csv:
      path: ${data}/budget.csv
      fields:
        sku: string
        shop: string
        jan: decimal(12,2)
        feb: decimal(12,2)
        mar: decimal(12,2)
        apr: decimal(12,2)
        may: decimal(12,2)
        jun: decimal(12,2)
        jul: decimal(12,2)
        aug: decimal(12,2)
        sep: decimal(12,2)
        oct: decimal(12,2)
        nov: decimal(12,2)
        dec: decimal(12,2)

  - name: by_month
    unpivot:
      fields: [jan, feb, mar, apr, may, jun, jul, aug, sep, oct, nov, dec]
      name: month
      value: amount

  - name: result
    write_csv:
      path: ${out}/unpivot.csv

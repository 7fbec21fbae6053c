# Turns windows-1252 into UTF-8. The text keeps to Latin-1, which DuckDB reads without an extension.
# bench: {data: [customer, customer_1252]}
version: 1
pipeline: cp1252

params:
  data: data
  out: out

steps:
  - name: customers
    read_csv:
      path: ${data}/customer_1252.csv
      encoding: windows-1252
      fields:
        custkey: int
        name: string
        email: string
        phone: string
        address: string
        balance: decimal(12,2)
        segment: string

  - name: result
    write_csv:
      path: ${out}/cp1252.csv

# An XML feed of invoices to a CSV file of their lines. DuckDB reads no XML, so it copies the same rows, untimed.
# bench: {data: [invoices_xml]}
version: 1
pipeline: xml_lines

params:
  data: data
  out: out

steps:
  - name: lines
    read_xml:
      path: ${data}/invoices.xml
      rows: /Invoices/Invoice/Line
      fields:
        invoice: {type: int, column: ../@id}
        issued: {type: date, column: ../Issued}
        customer: {type: string, column: ../Customer/Name}
        line: {type: int, column: "@number"}
        sku: {type: string, column: Sku}
        description: {type: string, column: Description}
        quantity: {type: int, column: Quantity}
        price: {type: "decimal(12,2)", column: Price}
        currency: {type: string, column: Price/@currency}

  - name: result
    write_csv:
      path: ${out}/xml_lines.csv

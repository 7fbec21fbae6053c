version: 1
pipeline: invoices
params:
  feed: ${PROJECT_HOME}/invoices.xml
steps:
  - name: lines
    read_xml:
      path: ${feed}
      rows: /Invoices/Invoice/Line
      fields:
        invoice: {type: string, column: ../@id, required: true}
        issued: {type: date, column: ../Issued}
        customer: {type: string, column: ../Customer/Name}
        gln: {type: string, column: "../Customer/Id[@scheme='GLN']"}
        sku: string
        quantity: {type: int, required: true}
        price: {type: "decimal(8,2)", required: true}
        currency: {type: string, column: price/@currency}
    on_error: {to: rejects, max_errors: 10}
  - name: line_items
    write_csv: {path: out/invoice_lines.csv}
  - name: totals
    from: lines
    group:
      by: [invoice, customer, currency]
      aggregate: {total: sum(quantity * price)}
  - name: result
    write_csv: {path: out/invoice_totals.csv}
  - name: rejects
    write_csv: {path: out/invoice_rejects.csv}

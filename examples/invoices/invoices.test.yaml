version: 1
cases:
  - name: reads the feed, in which a customer comes after its lines
    expect:
      line_items:
        - {invoice: A-1001, customer: Müller & Söhne, gln: "4000001000005", sku: PEN-01, currency: EUR}
        - {invoice: A-1001, customer: Müller & Söhne, gln: "4000001000005", sku: INK-07, currency: EUR}
        - {invoice: A-1002, customer: Harbour Books, gln: null, sku: PAD<A4>, currency: GBP}
    expect_rejects:
      lines:
        - {invoice: A-1002, error_line: 28, error_codes: NOT_INT}
  - name: totals each invoice
    given:
      lines:
        - {invoice: B-1, quantity: 2, price: 1.25, currency: EUR}
        - {invoice: B-1, quantity: 1, price: 10, currency: EUR}
    expect:
      result:
        - {invoice: B-1, total: 12.50}

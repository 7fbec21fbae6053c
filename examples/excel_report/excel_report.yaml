version: 1
pipeline: excel_report
description: One workbook with the totals of each region, the orders behind them, and the rows that were set aside.
timezone: Europe/Berlin

steps:
  - name: orders
    read_csv:
      path: ${PROJECT_HOME}/orders.csv
      fields:
        order_id: int
        ordered: timestamp
        region: string
        postal_code: string
        card: int
        quantity: int
        unit_price: decimal(8,2)
        note: string
    on_error: {to: set_aside, max_errors: 10}

  - name: priced
    compute: {amount: quantity * unit_price}

  - name: regions
    group:
      by: [region]
      aggregate: {orders: count(), revenue: sum(amount), last_order: max(ordered)}

  - name: shares
    window:
      compute: {total: sum(revenue)}

  - name: with_share
    compute: {share: float(revenue) / float(total)}

  - name: ranked
    sort: {by: [revenue desc]}

  # The sheets stand in the order of these three steps.
  - name: totals
    write_xlsx:
      path: out/report.xlsx
      sheet: Totals
      fields: [region, orders, revenue, share, last_order]
      formats: {revenue: "#,##0.00 €", share: 0.0%, last_order: d mmm yyyy}

  - name: details
    from: priced
    write_xlsx:
      path: out/report.xlsx
      sheet: Orders
      formats: {card: "@", amount: "#,##0.00;[Red]-#,##0.00"}  # a card has 16 digits, and a number in Excel only 15
      filter: true

  - name: set_aside
    write_xlsx:
      path: out/report.xlsx
      sheet: Set aside
      fields: [error_line, order_id, error_descriptions]

version: 1
pipeline: load_sales
description: Replaces the sales table with the good rows of a file, converted to euros.

params:
  input: ${PROJECT_HOME}/sales.csv

# A few bad rows are set aside. Many mean that the file itself is wrong, such as by a shifted column.
on_error: {to: rejects, max_errors: 100, max_percent: 10, min_rows: 20}

steps:
  - name: sales
    read_csv:
      path: ${input}
      fields:
        order_id: {type: int, required: true}
        day: {type: date, required: true}
        customer: string
        amount: {type: "decimal(10,2)", required: true}
        currency: {type: string, required: true}
    expect: {min_rows: 1}

  # Without these rows the totals would look right and be wrong, so one of them fails the load.
  - name: known_currency
    abort:
      when: currency not in ["EUR", "GBP", "USD"]
      message: unknown currency ${row.currency} in order ${row.order_id}

  - name: in_euros
    compute:
      euros: 'round(amount * (currency == "GBP" ? 1.17 : currency == "USD" ? 0.92 : 1), 2)'

  - name: table
    write_table: {connection: warehouse, table: sales, mode: replace, create: true}

  - name: rejects
    write_csv:
      path: ${out}/rejects.csv
      fields: [error_line, error_codes, error_descriptions, error_record]

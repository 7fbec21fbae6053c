# The job clean, into a dataset of CSV with a partition for each status.
# bench: {data: [sales], any_order: true}
version: 1
pipeline: clean_dataset

params:
  data: data
  out: out

steps:
  - name: orders
    read_csv:
      path: ${data}/sales.csv
      fields:
        order_id: int
        order_date: date
        customer_id: string
        state: string
        postal_code: string
        status: string
        product: string
        quantity: int
        unit_price: decimal(8,2)
        comment: string
    on_error: {to: rejects, max_percent: 2, min_rows: 5000}

  - name: check
    validate:
      rules:
        - {field: postal_code, matches: "[0-9]{5}", code: POSTAL_CODE}
        - {field: status, one_of: [paid, shipped, pending, refunded], code: STATUS}
        - {field: quantity, min: 1, max: 1000, code: QUANTITY}
    on_error: {to: rejects, max_percent: 2, min_rows: 5000}

  - name: price
    compute:
      amount: quantity * unit_price

  - name: result
    write_csv:
      path: ${out}/clean_dataset
      partition_by: [status]
      stale_files: delete

  - name: rejects
    write_csv:
      path: ${out}/rejects.csv

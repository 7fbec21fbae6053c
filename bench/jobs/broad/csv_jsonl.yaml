# CSV to JSON Lines.
# bench: {data: [orders], compare_as: {total: "DECIMAL(12,2)"}}
version: 1
pipeline: csv_jsonl

params:
  data: data
  out: out

steps:
  - name: orders
    read_csv:
      path: ${data}/orders.csv
      fields:
        orderkey: int
        custkey: int
        status: string
        total: decimal(12,2)
        orderdate: date
        priority: string
        clerk: string
        comment: string

  - name: result
    write_json:
      path: ${out}/csv_jsonl.jsonl

# Four outputs, which are written in three phases. The sort spills.
version: 1
pipeline: load
params:
  input:
steps:
  - name: orders
    read_csv:
      path: ${input}
      fields: {id: int, state: string, amount: "decimal(8,2)", day: date, tags: string}
    on_error: {to: rejects, max_percent: 100}
  - name: copy
    write_csv: {path: copy.csv}
  - name: by_amount
    from: copy
    sort: {by: [amount]}
  - name: sorted
    write_csv: {path: sorted.csv}
  - name: by_state
    from: orders
    group: {by: [state], aggregate: {revenue: sum(amount)}}
  - name: totals
    write_csv: {path: totals.csv}
  - name: rejects
    write_csv: {path: rejects.csv, fields: [id, error_line]}

version: 1
pipeline: report
params: {lake: out/lake, month: 2026-02}
steps:
  - name: orders
    read_parquet: {path: "${lake}", fields: {month: string, customer: string, amount: "decimal(10,2)"}}
  - name: one_month
    filter: month == param("month")
  - name: totals
    group: {by: [customer], aggregate: {revenue: sum(amount)}}
  - name: result
    write_csv: {path: "-"}

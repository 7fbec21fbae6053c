version: 1
pipeline: store
params: {lake: out/lake}
state: {path: out/state}
steps:
  - name: orders
    read_csv:
      path: ${PROJECT_HOME}/in/*.csv
      only_new: true
      fields: {id: int, day: date, customer: string, amount: "decimal(10,2)"}
  - name: by_month
    compute: {month: 'format(day, "yyyy-MM")'}
  - name: lake
    write_parquet: {path: "${lake}", partition_by: [month], append: true}

version: 1
pipeline: load_day
params: {day: {type: date}}
steps:
  - name: orders
    read_csv: {path: "${PROJECT_HOME}/in/${day}.csv", fields: {id: int, amount: "decimal(10,2)"}}
  - name: result
    write_parquet: {path: "out/${day}.parquet"}

# One row: the cost of starting each tool.
# bench: {data: []}
version: 1
pipeline: startup

params:
  data: data
  out: out

steps:
  - name: one
    rows:
      fields: {n: int}
      values: [[1]]

  - name: result
    write_csv:
      path: ${out}/startup.csv

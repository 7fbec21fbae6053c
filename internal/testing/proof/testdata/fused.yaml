# Every kind of step that works row by row, and state that stops growing.
version: 1
pipeline: fused
params:
  input:
partition_schemas:
  by_state: {partitions: 4}
steps:
  - name: regions
    rows:
      fields: {state: string, region: string}
      values: [[S1, north], [S2, south]]
  - name: orders
    read_csv:
      path: ${input}
      fields: {id: int, state: string, amount: "decimal(8,2)", day: date, tags: string}
    on_error: {to: rejects, max_percent: 100}
  - name: check
    from: orders
    validate:
      rules:
        - {field: state, matches: "S[0-9]"}
        - {field: amount, min: 20}
    on_error: {to: rejects, max_percent: 100}
  - name: price
    compute:
      net: round(amount / 1.2, 2)
      share: float(amount) / 3
      label: lower(state) + "-" + string(id) + format(day, "dd/MM/yyyy")
      number: row_number()
    partition: {schema: by_state, by: [state]}
  - name: region
    lookup: {source: regions, keys: [state], take: [region], defaults: {region: none}}
  - name: large
    filter: {where: net > 400, else: small}
  - name: pieces
    explode: {field: tags, separator: "|"}
  - name: small
    pass: {}
  - name: both
    from: [pieces, small]
    abort: {when: id < 0, threshold: 5}
  - name: result
    write_csv: {path: result.csv}
  - name: by_region
    from: both
    group: {by: [region, tags], aggregate: {net: sum(net), share: avg(share), label: max(label), days: count_distinct(day)}}
  - name: totals
    write_csv: {path: totals.csv}
  - name: firsts
    from: both
    unique: {by: [state]}
  - name: sample
    write_csv: {path: sample.csv}
  - name: rejects
    write_csv: {path: rejects.csv}

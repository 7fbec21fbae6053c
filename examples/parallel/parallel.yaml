version: 1
pipeline: parallel
description: Totals sales in four partitions. With "copies 4" in place of the partition, it does not compile.

params:
  out: out

partition_schemas:
  by_state: {partitions: 4}

steps:
  - name: sales
    rows:
      fields: {state: string, amount: int}
      values: [[CA, 10], [CA, 20], [TX, 5], [CA, 30], [TX, 15], [CA, 40]]

  - name: taxed
    compute:
      gross: amount * 1.1
    copies: 4

  - name: totals
    group:
      by: [state]
      aggregate:
        revenue: sum(amount)
        gross: sum(gross)
        handled_by: partition_id()
    partition: {schema: by_state, by: [state]}

  - name: result
    write_csv:
      path: ${out}/totals.csv

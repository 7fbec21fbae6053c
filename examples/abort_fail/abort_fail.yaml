version: 1
pipeline: abort_fail
description: Fails at the first payment in an unknown currency. The previous output stays as it was.

params:
  input: ${PROJECT_HOME}/payments.csv
  out: out

steps:
  - name: payments
    read_csv:
      path: ${input}
      fields: {id: int, currency: string, amount: "decimal(10,2)"}

  - name: known_currency
    abort:
      when: not (currency in ["EUR", "USD"])
      message: payment ${row.id} is in ${row.currency}, which has no rate

  - name: result
    write_csv:
      path: ${out}/payments.csv

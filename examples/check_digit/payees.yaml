version: 1
pipeline: payees
description: Sets aside the payees whose IBAN has a wrong check digit.

functions:
  iban_ok: {go: lib/iban.Valid}
  iban_parts: {go: lib/iban.Split}

steps:
  - name: payees
    read_csv:
      path: ${PROJECT_HOME}/payees.csv
      fields: {id: int, iban: string}

  - name: checked
    validate:
      rules:
        - {field: iban, required: true}
        - {field: iban, assert: iban_ok(iban), code: CHECK_DIGIT}
    on_error: {to: rejects, max_errors: 10}

  - name: parts
    compute: {bank: iban_parts(iban)}

  - name: result
    write_csv: {path: out/payees.csv}

  - name: rejects
    write_csv: {path: out/payees_rejects.csv}

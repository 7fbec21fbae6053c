version: 1
pipeline: abort_stop
description: Stops, with exit code 0, at the third draft in an export. Only its rejects are published.

params:
  input: ${PROJECT_HOME}/invoices.csv
  out: out

steps:
  - name: invoices
    read_csv:
      path: ${input}
      fields: {id: int, status: string}
    on_error: {to: rejects, max_errors: 10}

  - name: not_ready
    abort:
      when: status == "draft"
      threshold: 2
      mode: stop
      message: the export is not final yet
      always_log_rows: true

  - name: result
    write_csv:
      path: ${out}/invoices.csv

  - name: rejects
    write_csv:
      path: ${out}/rejects.csv

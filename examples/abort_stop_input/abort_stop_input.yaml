version: 1
pipeline: abort_stop_input
description: Reads a log up to its first entry after a cut-off day, and publishes the totals of what came before.

params:
  input: ${PROJECT_HOME}/visits.csv
  until: {type: date, default: 2025-06-02}
  out: out

steps:
  - name: visits
    read_csv:
      path: ${input}
      fields: {day: date, page: string}

  - name: cut_off
    abort:
      when: day > param("until")
      mode: stop_input
      message: reached ${row.day}

  - name: by_page
    group:
      by: [page]
      aggregate:
        visits: count()

  - name: result
    write_csv:
      path: ${out}/pages.csv

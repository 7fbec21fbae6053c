version: 1
workflow: backfill
params: {from: "${run.date}", to: "${run.date}"}
actions:
  - name: days
    pipeline:
      file: load_day.yaml
      for_each: {days: {from: "${from}", to: "${to}"}}
      params: {day: "${row.day}"}
    retry: 2

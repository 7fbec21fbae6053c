version: 1
workflow: nightly
description: Waits for the day's sales, loads them and archives the file. If anything fails, it mails the cause.

params:
  input: ${PROJECT_HOME}/sales.csv
  wait: {default: 0s, description: How long to wait for the file.}
  smtp: "localhost:587"
  smtp_tls: {default: starttls, description: "starttls, tls or none."}
  notify: ops@example.com

on_failure: alert

actions:
  - name: arrived
    file_exists: {path: "${input}", wait: "${wait}"}

  - name: load
    pipeline: {file: load_sales.yaml, params: {input: "${input}"}}
    timeout: 1h

  - name: archive
    files:
      copy: ${input}
      to: ${out}/archive/${run.date}/
      overwrite: true

  - name: alert
    mail:
      server: ${smtp}
      tls: ${smtp_tls}
      from: etl@example.com
      to: ${notify}
      subject: The nightly load failed at ${failure.action}
    timeout: 1m
    retry: {times: 1, delay: 1s}
    always: give_up

  - name: give_up
    abort: {message: the nightly load failed}

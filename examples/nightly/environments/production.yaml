version: 1

params:
  out: /srv/sales
  input: ${out}/incoming/sales-${run.date}.csv
  wait: 2h
  smtp: mail.example.com:587
  notify: ops@example.com, finance@example.com

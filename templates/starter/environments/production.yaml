version: 1
description: The nightly run. Secrets belong in environment variables, never here.
params:
  data: /srv/sales/incoming
  out: /srv/sales/results/${run.date}

version: 1
description: What the definitions in this folder share.

params:
  out: {default: out, description: "The folder for the database, the rejects and the archive."}

connections:
  warehouse:
    driver: sqlite
    url: ${out}/warehouse.db

run_configs:
  small: {threads: 1, memory: 64MiB}

version: 1
description: A star schema on SQLite, loaded night by night.

params:
  out: {default: out, description: The folder for the databases.}

connections:
  shop: {url: "${out}/shop.db"}
  dwh: {url: "${out}/star.db"}

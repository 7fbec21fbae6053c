version: 1
pipeline: rekey
description: A late change splits a customer's version. This moves the sales that fall into the new one.

steps:
  - name: versions
    read_table:
      connection: dwh
      table: customer
      fields: {customer_key: int, customer_id: int, valid_from: date}

  - name: sales
    read_table:
      connection: dwh
      table: sale
      fields: {id: int, customer_id: int, day: date, old_key: {type: int, column: customer_key}}

  - name: keyed
    from: sales
    lookup: {source: versions, keys: [customer_id], as_of: {day: valid_from}, take: [customer_key]}

  - name: moved
    filter: customer_key != old_key

  - name: sale
    write_table: {connection: dwh, table: sale, mode: update, keys: [id], fields: [id, customer_key]}

version: 1
pipeline: facts
description: Loads the shop's new and changed orders, with the customer's version and the rate of their day.

state: {connection: dwh}

steps:
  - name: versions
    read_table:
      connection: dwh
      table: customer
      fields: {customer_key: int, customer_id: int, valid_from: date}

  - name: rates
    read_table:
      connection: dwh
      table: rate
      fields: {currency: string, since: date, euros: "decimal(10,4)"}

  - name: orders
    read_table:
      connection: shop
      table: orders
      fields: {id: int, customer_id: int, day: date, currency: string, amount: "decimal(10,2)", updated_at: timestamp}
      incremental: {by: updated_at, key: [id], lookback: 10m}

  - name: keyed
    from: orders
    lookup: {source: versions, keys: [customer_id], as_of: {day: valid_from}, take: [customer_key]}

  - name: priced
    description: With no on_error, an order without a rate fails the night, and comes again the next.
    lookup: {source: rates, keys: [currency], as_of: {day: since}, take: [euros]}

  - name: converted
    compute: {revenue: "round(amount * euros, 2)"}

  - name: sale
    write_table:
      connection: dwh
      table: sale
      mode: upsert
      keys: [id]
      fields: [id, customer_id, customer_key, day, revenue]
      create: true

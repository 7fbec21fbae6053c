# Gives each of 3 million trades the last of a million quotes for its symbol.
# bench: {data: [quotes], any_order: true}
version: 1
pipeline: as_of

params:
  data: data
  out: out

steps:
  - name: quotes
    read_csv:
      path: ${data}/quotes.csv
      fields:
        symbol: string
        quoted: timestamp
        price: decimal(12,2)

  - name: trades
    read_csv:
      path: ${data}/trades.csv
      fields:
        id: int
        symbol: string
        traded: timestamp
        shares: int

  - name: priced
    from: trades
    lookup:
      source: quotes
      keys: [symbol]
      as_of: {traded: quoted}
      take: [price]
      on_miss: keep

  - name: result
    write_csv:
      path: ${out}/as_of.csv
      fields: [id, symbol, shares, price]

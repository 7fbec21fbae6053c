# A catalogue from many suppliers, from JSON Lines to JSON Lines of one shape.
# bench: {data: [catalogue]}
version: 1
pipeline: catalogue

params:
  data: data
  out: out

steps:
  - name: input
    read_json:
      path: ${data}/catalogue.jsonl
      fields:
        sku: string
        title: string
        brand: string
        price: float
        stock: int
        organic: bool
        grams: float
        added: date

  - name: priced
    filter: price > 1

  - name: result
    write_json:
      path: ${out}/catalogue.jsonl

# Long text in eight languages, from pyarrow's Parquet with gzip to JSON Lines.
# bench: {data: [reviews]}
version: 1
pipeline: arrow_gzip

params:
  data: data
  out: out

steps:
  - name: input
    read_parquet:
      path: ${data}/reviews_arrow_gzip.parquet
      fields:
        review_id: int
        product: string
        language: string
        stars: int
        posted: date
        title: string
        body: string

  - name: measured
    compute:
      characters: length(body)

  - name: result
    write_json:
      path: ${out}/arrow_gzip.jsonl

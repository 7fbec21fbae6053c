# Listings with long descriptions, from CSV to Parquet with zstd.
# bench: {data: [unseen/b]}
version: 1
pipeline: unseen_b

params:
  data: data
  out: out

steps:
  - name: input
    read_csv:
      path: ${data}/unseen/b.csv
      fields:
        listing: int
        host: int
        name: string
        district: string
        price: float
        rating: float
        beds: int
        instant: bool
        reviewed: date
        description: string

  - name: result
    write_parquet:
      path: ${out}/unseen_b.parquet
      compression: zstd

# Listings with long descriptions, from CSV to Parquet with zstd.
# bench: {data: [listings]}
version: 1
pipeline: listings

params:
  data: data
  out: out

steps:
  - name: input
    read_csv:
      path: ${data}/listings.csv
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
      path: ${out}/listings.parquet
      compression: zstd

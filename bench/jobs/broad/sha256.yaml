# Replaces addresses by their digests. Polars has no SHA-256, so this stands apart from `strings`.
# bench: {data: [customer]}
version: 1
pipeline: sha256

params:
  data: data
  out: out

steps:
  - name: customers
    read_csv:
      path: ${data}/customer.csv
      fields:
        custkey: int
        email: string

  - name: masked
    compute:
      email: sha256(lower(trim(email)))

  - name: result
    write_csv:
      path: ${out}/sha256.csv

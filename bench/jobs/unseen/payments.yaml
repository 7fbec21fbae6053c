# Card payments with unique keys and skewed shops, from Polars' Parquet with zstd to Parquet.
# bench: {data: [unseen/payments]}
version: 1
pipeline: payments

params:
  data: data
  out: out

steps:
  - name: input
    read_parquet:
      path: ${data}/unseen/payments.parquet
      fields:
        payment: string
        paid: timestamp
        account: int
        shop: string
        currency: string
        amount: decimal(12,2)
        fee: decimal(12,2)
        risk: float
        declined: bool
        reference: string

  - name: accepted
    filter: not declined

  - name: settled
    compute:
      net: amount - coalesce(fee, 0)

  - name: result
    write_parquet:
      path: ${out}/payments.parquet

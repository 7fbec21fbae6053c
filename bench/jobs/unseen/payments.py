from polars import col

from peer import parquet, write

accepted = parquet("unseen/payments.parquet").filter(~col("declined"))
write("payments.parquet", accepted.with_columns(net=col("amount") - col("fee").fill_null(0)))

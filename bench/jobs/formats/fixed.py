import polars as pl
from polars import col

from peer import DATA, INT, TEXT, write


def cell(start: int, width: int) -> pl.Expr:
    return col("line").str.slice(start - 1, width).str.strip_chars(" ")


lines = pl.scan_csv(f"{DATA}/postings.txt", has_header=False, separator="|", quote_char=None, schema={"line": TEXT})
postings = lines.filter(col("line").str.starts_with("D")).select(
    id=cell(2, 10).cast(INT),
    account=cell(12, 12),
    payee=cell(24, 24),
    amount=cell(48, 11).cast(INT) * pl.when(cell(59, 1) == "-").then(-1).otherwise(1),
    fee=cell(60, 6).cast(INT),
    branch=cell(66, 4).cast(INT),
    posted=cell(70, 10).str.to_date("%Y-%m-%d"),
    currency=cell(80, 3),
    memo=cell(83, 30),
)
totals = postings.group_by("payee", "currency").agg(
    postings=pl.len(),
    total=col("amount").sum(),
    fees=col("fee").sum(),
    last_id=col("id").max(),
    last_branch=col("branch").max(),
    last_day=col("posted").max(),
    memos=(col("memo") != "").sum(),
    accounts=(col("account") != "").sum(),
)
write("fixed.csv", totals.with_columns((col("total", "fees").cast(pl.Decimal(38, 2)) / 100).cast(pl.Decimal(38, 2))))

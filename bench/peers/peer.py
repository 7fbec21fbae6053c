"""What the jobs on Polars share. The environment names the folders and the engine."""

import os
from typing import Literal

import polars as pl
from polars import col

DATA, OUT = os.environ["data"], os.environ["out"]
ENGINE: Literal["streaming", "in-memory"] = "streaming" if os.environ["engine"] == "streaming" else "in-memory"

INT, TEXT, DATE, MONEY, RATE = pl.Int64(), pl.String(), pl.Date(), pl.Decimal(12, 2), pl.Decimal(4, 2)
LINEITEM = pl.Schema({
    "orderkey": INT, "partkey": INT, "suppkey": INT, "lineid": INT, "quantity": INT, "price": MONEY,
    "discount": RATE, "tax": RATE, "returnflag": TEXT, "linestatus": TEXT, "shipdate": DATE, "commitdate": DATE,
    "receiptdate": DATE, "shipinstruct": TEXT, "shipmode": TEXT, "comment": TEXT,
})  # fmt: skip
ORDERS = pl.Schema({
    "orderkey": INT, "custkey": INT, "status": TEXT, "total": MONEY, "orderdate": DATE, "priority": TEXT,
    "clerk": TEXT, "comment": TEXT,
})  # fmt: skip
CUSTOMER = pl.Schema({
    "custkey": INT, "name": TEXT, "email": TEXT, "phone": TEXT, "address": TEXT, "balance": MONEY, "segment": TEXT,
})  # fmt: skip
EVENTS = pl.Schema({
    "event_id": TEXT, "happened": TEXT, "user_id": INT, "kind": TEXT, "country": TEXT, "url": TEXT, "amount": MONEY,
    "latency": pl.Float64(),
})  # fmt: skip
SALES = pl.Schema({
    "order_id": INT, "order_date": DATE, "customer_id": TEXT, "state": TEXT, "postal_code": TEXT, "status": TEXT,
    "product": TEXT, "quantity": INT, "unit_price": pl.Decimal(18, 2), "comment": TEXT,
})  # fmt: skip


def csv(name: str, schema: pl.Schema) -> pl.LazyFrame:
    return pl.scan_csv(f"{DATA}/{name}", schema=schema)


def parquet(name: str) -> pl.LazyFrame:
    return pl.scan_parquet(f"{DATA}/{name}")


def write(name: str, rows: pl.LazyFrame) -> None:
    """Writes the rows in the format that the name ends in."""
    path = f"{OUT}/{name}"
    if name.endswith(".parquet"):
        rows.sink_parquet(path, compression="snappy", engine=ENGINE)
    elif name.endswith(".jsonl"):
        rows.sink_ndjson(path, engine=ENGINE)
    elif name.endswith(".gz"):
        rows.sink_csv(path, compression="gzip", engine=ENGINE)
    elif name.endswith(".zst"):
        rows.sink_csv(path, compression="zstd", engine=ENGINE)
    else:
        rows.sink_csv(path, engine=ENGINE)


def times(a: pl.Expr, b: pl.Expr, scale: int) -> pl.Expr:
    """Multiplies exactly. Polars would round the product to the larger of the two scales."""
    return a.cast(pl.Decimal(38, scale)) * b


def by_mode(lines: pl.LazyFrame) -> pl.LazyFrame:
    groups = lines.group_by("shipmode", "returnflag")
    return groups.agg(lines=pl.len(), units=col("quantity").sum(), revenue=col("price").sum())


def valid_sales() -> pl.LazyFrame:
    """Reads, validates and prices the orders: the work that the five jobs on sales start with."""
    return (
        pl.scan_csv(f"{DATA}/sales.csv", schema=SALES, ignore_errors=True)
        .filter(
            col("order_date").is_not_null(),
            col("unit_price").is_not_null(),
            col("postal_code").str.contains("^[0-9]{5}$"),
            col("status").is_in(["paid", "shipped", "pending", "refunded"]),
            col("quantity").is_between(1, 1000),
        )
        .with_columns(amount=col("quantity") * col("unit_price"))
    )

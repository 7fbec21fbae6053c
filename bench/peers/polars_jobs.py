"""Runs one benchmark job on Polars: polars_jobs.py JOB DATA_DIR OUT_FILE.

It drops faulty rows and writes no reject file.
"""

import sys

import polars as pl


def valid_sales(data: str) -> pl.LazyFrame:
    """Reads, validates and prices the orders: the work that every job starts with."""
    schema = {
        "order_id": pl.Int64,
        "order_date": pl.Date,
        "customer_id": pl.String,
        "state": pl.String,
        "postal_code": pl.String,
        "status": pl.String,
        "product": pl.String,
        "quantity": pl.Int64,
        "unit_price": pl.Decimal(18, 2),
        "comment": pl.String,
    }
    return (
        pl.scan_csv(f"{data}/sales.csv", schema=schema, ignore_errors=True)
        .filter(
            pl.col("order_date").is_not_null(),
            pl.col("unit_price").is_not_null(),
            pl.col("postal_code").str.contains("^[0-9]{5}$"),
            pl.col("status").is_in(["paid", "shipped", "pending", "refunded"]),
            pl.col("quantity").is_between(1, 1000),
        )
        .with_columns(amount=pl.col("quantity") * pl.col("unit_price"))
    )


def query(job: str, data: str) -> pl.LazyFrame:
    """Returns the rows that a job writes."""
    valid = valid_sales(data)
    orders = pl.len().alias("orders")
    revenue = pl.col("amount").sum().alias("revenue")
    match job:
        case "totals":
            units = pl.col("quantity").sum().alias("units")
            last_order = pl.col("order_date").max().alias("last_order")
            return valid.group_by("state").agg(orders, units, revenue, last_order).sort("state")
        case "clean":
            return valid
        case "customers":
            return valid.group_by("customer_id").agg(orders, revenue)
        case "sort":
            return valid.sort("customer_id", "order_id")
        case "enrich":
            customers = pl.scan_csv(f"{data}/customers.csv", infer_schema=False)
            joined = valid.join(customers, on="customer_id")
            return joined.group_by("segment").agg(orders, revenue).sort("segment")
    raise SystemExit(f"unknown job {job}")


def main() -> None:
    job, data, out = sys.argv[1:]
    query(job, data).sink_csv(out, engine="streaming")


if __name__ == "__main__":
    main()

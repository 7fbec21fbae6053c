"""Runs one benchmark job on Polars: polars_jobs.py JOB DATA_DIR OUT_FILE.

It drops faulty rows and writes no reject file.
"""

import sys

import polars as pl


def valid_sales(data: str) -> pl.LazyFrame:
    """Reads, validates and prices the orders: the work that the five sales jobs start with."""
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


def wide(data: str) -> pl.LazyFrame:
    rows = pl.scan_csv(f"{data}/wide.csv", schema_overrides={"c72": pl.Decimal(18, 2), "c98": pl.Date})
    totals = rows.filter(pl.col("c54") != "refunded").group_by(region="c11")
    return totals.agg(
        orders=pl.len(), units=pl.col("c35").sum(), revenue=pl.col("c72").sum(), last_order=pl.col("c98").max()
    ).sort("region")


def text(data: str) -> pl.LazyFrame:
    rows = pl.scan_csv(f"{data}/text.csv", schema={"ticket": pl.Int64, "channel": pl.String, "body": pl.String})
    has_address = pl.col("body").str.contains(r"(?-u)[\w.+-]+@[\w-]+\.[a-z]{2,}")
    longest = pl.col("body").str.len_chars().max()
    return rows.group_by("channel").agg(tickets=pl.len(), with_address=has_address.sum(), longest=longest).sort("channel")


def sensors(data: str) -> pl.LazyFrame:
    schema = {"taken": pl.Datetime, "site": pl.String, "sensor": pl.Int64, "temperature": pl.Float64, "pressure": pl.Float64}
    groups = pl.scan_csv(f"{data}/sensors.csv", schema=schema).group_by("site", "sensor")
    return groups.agg(
        readings=pl.len(),
        coldest=pl.col("temperature").min(),
        warm=pl.col("temperature").sum() > 12 * pl.len(),
        peak=pl.col("pressure").max(),
        latest=pl.col("taken").max(),
    ).sort("site", "sensor")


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
        case "wide":
            return wide(data)
        case "text":
            return text(data)
        case "sensors":
            return sensors(data)
    raise SystemExit(f"unknown job {job}")


def main() -> None:
    job, data, out = sys.argv[1:]
    query(job, data).sink_csv(out, engine="streaming")


if __name__ == "__main__":
    main()

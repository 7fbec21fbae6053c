"""Writes the files of this folder with pyarrow: the same rows, in layouts that DuckDB does not write."""

from datetime import datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq

table: pa.Table = pa.table(
    {
        "n": pa.array([1, -2, 300000], pa.int32()),
        "f": pa.array([0.5, None, -2.25], pa.float32()),
        "b": [True, None, False],
        "s": ["apple", "apricot", None],
        "t": pa.array([datetime(1969, 12, 31, 23, 59, 59, 1), None, datetime(2024, 2, 29, 10)], pa.timestamp("us", "UTC")),
        "price": pa.array([Decimal("-1.28"), Decimal("999999.99"), None], pa.decimal128(8, 2)),
        "huge": pa.array([Decimal("-12.5"), None, Decimal("1" + "0" * 45)], pa.decimal256(50, 1)),
    }
)
table = table.cast(table.schema.set(0, pa.field("n", pa.int32(), nullable=False)))

pq.write_table(table, "int96.parquet", store_schema=False, use_deprecated_int96_timestamps=True, version="1.0")
pq.write_table(table, "tiny_pages.parquet", store_schema=False, data_page_version="2.0", compression="zstd", data_page_size=1, write_batch_size=1, dictionary_pagesize_limit=1)
pq.write_table(
    table,
    "encodings.parquet",
    store_schema=False,
    data_page_version="2.0",
    compression="none",
    use_dictionary=False,
    column_encoding={
        "n": "BYTE_STREAM_SPLIT",
        "f": "BYTE_STREAM_SPLIT",
        "b": "RLE",
        "s": "DELTA_BYTE_ARRAY",
        "t": "DELTA_BINARY_PACKED",
        "price": "DELTA_BYTE_ARRAY",
        "huge": "BYTE_STREAM_SPLIT",
    },
)

# Values that rise through the pages of one row group. The extremes of each are in its header, or only in the index.
rising: pa.Table = pa.table(
    {
        "n": [None if i % 9 == 4 or i // 100 == 3 else i + i * 7 % 30 for i in range(1000)],
        "key": [f"k{i // 40:02}" for i in range(1000)],
        "note": ["x" * (i * i % 30) for i in range(1000)],
    }
)
for name, index in [("page_headers", False), ("page_index", True)]:
    pq.write_table(
        rising,
        name + ".parquet",
        store_schema=False,
        compression="zstd",
        use_dictionary=["key"],
        data_page_size=1,
        write_batch_size=50,
        write_page_index=index,
    )

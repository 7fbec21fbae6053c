"""The tables of the data set tpch, by name, in the format that the environment gives."""

import os

import polars as pl
from polars import col

from peer import DATE, INT, TEXT, csv, parquet, times

FORMAT = os.environ["format"]
NUMBER = pl.Decimal(15, 2)
SCHEMAS = {
    "region": pl.Schema({
        "r_regionkey": INT, "r_name": TEXT, "r_comment": TEXT,
    }),
    "nation": pl.Schema({
        "n_nationkey": INT, "n_name": TEXT, "n_regionkey": INT, "n_comment": TEXT,
    }),
    "supplier": pl.Schema({
        "s_suppkey": INT, "s_name": TEXT, "s_address": TEXT, "s_nationkey": INT, "s_phone": TEXT,
        "s_acctbal": NUMBER, "s_comment": TEXT,
    }),
    "customer": pl.Schema({
        "c_custkey": INT, "c_name": TEXT, "c_address": TEXT, "c_nationkey": INT, "c_phone": TEXT,
        "c_acctbal": NUMBER, "c_mktsegment": TEXT, "c_comment": TEXT,
    }),
    "part": pl.Schema({
        "p_partkey": INT, "p_name": TEXT, "p_mfgr": TEXT, "p_brand": TEXT, "p_type": TEXT, "p_size": INT,
        "p_container": TEXT, "p_retailprice": NUMBER, "p_comment": TEXT,
    }),
    "orders": pl.Schema({
        "o_orderkey": INT, "o_custkey": INT, "o_orderstatus": TEXT, "o_totalprice": NUMBER, "o_orderdate": DATE,
        "o_orderpriority": TEXT, "o_clerk": TEXT, "o_shippriority": INT, "o_comment": TEXT,
    }),
    "lineitem": pl.Schema({
        "l_orderkey": INT, "l_partkey": INT, "l_suppkey": INT, "l_linenumber": INT, "l_quantity": NUMBER,
        "l_extendedprice": NUMBER, "l_discount": NUMBER, "l_tax": NUMBER, "l_returnflag": TEXT,
        "l_linestatus": TEXT, "l_shipdate": DATE, "l_commitdate": DATE, "l_receiptdate": DATE,
        "l_shipinstruct": TEXT, "l_shipmode": TEXT, "l_comment": TEXT,
    }),
}  # fmt: skip
REVENUE = times(col("l_extendedprice"), 1 - col("l_discount"), 4)


def table(name: str) -> pl.LazyFrame:
    return csv(f"tpch/{name}.csv", SCHEMAS[name]) if FORMAT == "csv" else parquet(f"tpch/{name}.parquet")

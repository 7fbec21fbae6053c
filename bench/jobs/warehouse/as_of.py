import polars as pl

from peer import INT, MONEY, TEXT, csv, write

quotes = csv("quotes.csv", pl.Schema({"symbol": TEXT, "quoted": pl.Datetime(), "price": MONEY}))
trades = csv("trades.csv", pl.Schema({"id": INT, "symbol": TEXT, "traded": pl.Datetime(), "shares": INT}))
priced = trades.sort("traded").join_asof(
    quotes.sort("quoted"), left_on="traded", right_on="quoted", by="symbol", check_sortedness=False
)
write("as_of.csv", priced.select("id", "symbol", "shares", "price"))

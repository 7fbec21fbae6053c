import polars as pl

from peer import DATA, ORDERS, write

write("xlsx.csv", pl.read_excel(f"{DATA}/orders.xlsx", engine="calamine").lazy().cast(ORDERS))

from polars import col

from peer import LINEITEM, csv, write

write("zst_zst.csv.zst", csv("lineitem.csv.zst", LINEITEM).filter(col("quantity") > 5))

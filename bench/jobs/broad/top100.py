from peer import LINEITEM, csv, write

lines = csv("lineitem.csv", LINEITEM)
write("top100.csv", lines.sort("price", "lineid", descending=[True, False]).head(100))

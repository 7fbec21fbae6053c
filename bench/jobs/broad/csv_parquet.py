from peer import LINEITEM, csv, write

write("csv_parquet.parquet", csv("lineitem.csv", LINEITEM))

from peer import LINEITEM, by_mode, csv, write

write("csv_group.csv", by_mode(csv("lineitem.csv", LINEITEM)))

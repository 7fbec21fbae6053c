from peer import LINEITEM, by_mode, csv, write

write("gz_group.csv", by_mode(csv("lineitem.csv.gz", LINEITEM)))

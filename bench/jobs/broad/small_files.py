from peer import LINEITEM, by_mode, csv, write

write("small_files.csv", by_mode(csv("small/*.csv", LINEITEM)))

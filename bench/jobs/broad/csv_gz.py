from peer import ORDERS, csv, write

write("csv_gz.csv.gz", csv("orders.csv", ORDERS))

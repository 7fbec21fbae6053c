from peer import ORDERS, csv, write

write("csv_jsonl.jsonl", csv("orders.csv", ORDERS))

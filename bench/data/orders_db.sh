rm -f orders.db
sqlite3 -bail orders.db "CREATE TABLE orders (orderkey bigint, custkey bigint, status text, total decimal(12,2),
	orderdate date, priority text, clerk text, comment text)" ".import --csv --skip 1 orders.csv orders"

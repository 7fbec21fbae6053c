exec sqlite3 -bail "$out/csv_sqlite.db" "CREATE TABLE orders (orderkey bigint, custkey bigint, status text,
	total decimal(12,2), orderdate date, priority text, clerk text, comment text)" \
	".import --csv --skip 1 '$data/orders.csv' orders"

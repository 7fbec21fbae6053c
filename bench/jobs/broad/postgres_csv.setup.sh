psql -X "$BENCH_POSTGRES" -v ON_ERROR_STOP=1 -c "CREATE TABLE orders (orderkey bigint, custkey bigint, status text,
	total decimal(12,2), orderdate date, priority text, clerk text, comment text)" \
	-c "\\copy orders FROM '$data/orders.csv' CSV HEADER" -c "VACUUM FREEZE orders"

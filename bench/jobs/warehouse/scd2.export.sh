exec psql -Xq "$BENCH_POSTGRES" -c \
	"\\copy customer (customer_id, name, segment, city, credit_limit, valid_from, valid_to) TO '$out/scd2.csv' CSV HEADER"

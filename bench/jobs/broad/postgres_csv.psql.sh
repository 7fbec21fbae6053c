exec psql -X "$BENCH_POSTGRES" -c "\\copy orders TO '$out/postgres_csv.csv' CSV HEADER"

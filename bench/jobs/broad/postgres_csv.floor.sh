# The server encodes the rows in its cheapest format, and sends none.
exec psql -X "$BENCH_POSTGRES" -c "COPY orders TO '/dev/null' (FORMAT binary)"

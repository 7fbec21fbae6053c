#!/usr/bin/env bash
# Times the totals job on JSON Lines and Parquet beside the peers: formats.sh DATA_DIR [RUNS].
# DATA_DIR holds sales.csv. It needs duckdb and a python3 with Polars, and runs from the repository's root.
set -euo pipefail
data=$(realpath "$1") runs=${2:-5}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
go build -o "$work/sluice" ./cmd/sluice

columns="{order_id: 'BIGINT', order_date: 'DATE', customer_id: 'VARCHAR', state: 'VARCHAR', postal_code: 'VARCHAR',
	status: 'VARCHAR', product: 'VARCHAR', quantity: 'BIGINT', unit_price: 'DECIMAL(8,2)', comment: 'VARCHAR'}"
duckdb -c "CREATE TABLE sales AS FROM read_csv('$data/sales.csv', header=true, auto_detect=false, quote='\"', escape='\"', ignore_errors=true, columns=$columns)
	WHERE order_date IS NOT NULL AND unit_price IS NOT NULL;
	COPY sales TO '$work/sales.json'; COPY sales TO '$work/sales.parquet'"

totals() {
	echo "COPY (SELECT state, count(*) orders, sum(quantity) units, sum(quantity * unit_price) revenue, max(order_date) last_order FROM $1
	WHERE regexp_full_match(postal_code, '[0-9]{5}') AND status IN ('paid', 'shipped', 'pending', 'refunded') AND quantity BETWEEN 1 AND 1000
	GROUP BY state ORDER BY state) TO '$work/duckdb.csv' (HEADER)"
}
polars="
import sys, polars as pl
path, c = sys.argv[1], pl.col
rows = pl.scan_parquet(path) if path.endswith('parquet') else pl.scan_ndjson(path)
rows = rows.filter(c('postal_code').str.contains('^[0-9]{5}\$'), c('status').is_in(['paid', 'shipped', 'pending', 'refunded']), c('quantity').is_between(1, 1000))
rows.group_by('state').agg(pl.len(), c('quantity').sum(), (c('quantity') * c('unit_price')).sum().alias('revenue'), c('order_date').max()).sort('state').collect(engine='streaming')"

# median COMMAND... prints a cell of the table.
median() {
	for ((i = 0; i < runs; i++)); do /usr/bin/time -f %e "$@" 2>&1; done | sort -n | sed -n "$(((runs + 1) / 2))s/.*/ & s |/p" | tr -d '\n'
}

printf '| Input | Sluice | DuckDB | Polars |\n|---|--:|--:|--:|\n'
for format in json parquet; do
	sed "s/read_csv/read_$format/; s/sales.csv/sales.$format/" bench/jobs/tuned/totals.yaml >"$work/totals.yaml"
	"$work/sluice" build "$work/totals.yaml" -o "$work/totals" 2>/dev/null
	from="read_parquet('$work/sales.parquet')"
	[[ $format == parquet ]] || from="read_json('$work/sales.json', format='newline_delimited', columns=$columns)"
	printf '| %s |' "$format"
	median "$work/totals" -p "data=$work" -p "out=$work" -l error
	median duckdb -c "$(totals "$from")"
	median python3 -c "$polars" "$work/sales.$format"
	echo
	cmp "$work/totals.csv" "$work/duckdb.csv"
done

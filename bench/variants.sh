#!/usr/bin/env bash
# Times the sales jobs on other spellings of their data and under other settings: variants.sh DATA_DIR [RUNS].
# DATA_DIR holds sales.csv, and duckdb must be on PATH. Run it from the repository's root.
set -euo pipefail
data=$(realpath "$1") runs=${2:-5}
work=$(mktemp -d) out=$(mktemp -d -p /dev/shm)
trap 'rm -rf "$work" "$out"' EXIT
go build -o "$work/sluice" ./cmd/sluice

# build NAME JOB SED_SCRIPT
build() {
	sed -e "$3" "bench/jobs/tuned/$2.yaml" >"$work/$1.yaml"
	"$work/sluice" build "$work/$1.yaml" -o "$work/$1" 2>/dev/null
}

# respell NAME COLUMNS OPTIONS rewrites the sales, faults and all.
respell() {
	mkdir "$work/$1.data"
	duckdb -c "COPY (SELECT $2 FROM read_csv('$data/sales.csv', all_varchar=true)) TO '$work/$1.data/sales.csv' (HEADER, $3)"
}

# measure LABEL BINARY DATA_DIR [FLAG...] notes the time and the peak of one run.
measure() {
	local label=$1 binary=$2 input=$3
	shift 3
	rm -f "$out"/*
	/usr/bin/time -a -o "$work/times" -f "%e|%M|$label" "$work/$binary" -p "data=$input" -p "out=$out" -l error "$@"
	if [[ -e $out/totals.csv ]]; then
		[[ -e $work/want.csv ]] || cp "$out/totals.csv" "$work/want.csv"
		cmp "$out/totals.csv" "$work/want.csv"
	fi
}

build totals totals ''
build clean clean ''
mkdir "$work/lib"
cat >"$work/lib/lib.go" <<'GO'
package lib

func Filled(s string) bool { return len(s) > 0 }
GO
build called clean 's/^steps:/functions: {filled: {go: lib.Filled}}\n&/; s/^\( *\)- {field: status.*/&\n\1- {field: product, assert: filled(product)}/'
build sixteen totals 's/partitions: 4/partitions: 16/; s/copies: 4/copies: 16/'
build rejected clean 's/, max_percent: 2, min_rows: 5000//; s/min: 1, max: 1000/min: 999, max: 1000/'
build european totals 's/^\( *\)fields:/\1separator: ";"\n\1decimal: ","\n&/; s|order_date: date|order_date: {type: date, format: dd/MM/yyyy}|'
build footer totals 's/^\( *\)fields:/\1footer: 1\n&/'
build colons totals 's/^\( *\)fields:/\1separator: "::"\n&/'

respell quoted '*' 'FORCE_QUOTE *'
respell european "* REPLACE (order_date[9:10] || '/' || order_date[6:7] || '/' || order_date[1:4] AS order_date,
	replace(unit_price, '.', ',') AS unit_price)" "DELIMITER ';', NEW_LINE '\r\n'"
respell colons '*' "DELIMITER '|'"
sed -i 's/|/::/g' "$work/colons.data/sales.csv"
# A last column of nulls ends each line in a separator, which the header then loses.
respell trailing '*, NULL AS nothing' "DELIMITER ','"
sed -i '1s/,nothing$//' "$work/trailing.data/sales.csv"
mkdir "$work/footer.data"
{ cat "$data/sales.csv" && echo '*** end of report ***'; } >"$work/footer.data/sales.csv"
sync

# The variants take turns, so that a slow spell of the machine falls on all of them.
for ((i = 0; i < runs; i++)); do
	measure totals totals "$data"
	measure 'totals, one thread' totals "$data" --threads 1
	measure 'totals, 16 copies and partitions' sixteen "$data"
	measure 'totals, every cell quoted' totals "$work/quoted.data"
	measure 'totals, semicolons, decimal commas, dd/MM/yyyy, CRLF' european "$work/european.data"
	measure 'totals, a footer' footer "$work/footer.data"
	measure 'totals, a separator after each row' totals "$work/trailing.data"
	measure 'totals, :: as the separator' colons "$work/colons.data"
	measure clean clean "$data"
	measure 'clean, one thread' clean "$data" --threads 1
	measure 'clean, with a function in Go' called "$data"
	measure 'clean, every row rejected' rejected "$data"
done

printf '| Variant | Time | Memory |\n|---|--:|--:|\n'
sort -n "$work/times" | awk -F '|' -v median=$(((runs + 1) / 2)) '
	++seen[$3] == median { time[$3] = $1 }
	$2 > peak[$3] { peak[$3] = $2 }
	END { for (label in time) printf "| %s | %.2f s | %d MiB |\n", label, time[label], peak[label] / 1024 }' | LC_ALL=C sort -t '|' -k 2,2

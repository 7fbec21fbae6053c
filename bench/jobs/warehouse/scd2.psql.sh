# One join finds the changes. It does not deal with late rows, or with two rows of one key.
exec psql -Xq1 "$BENCH_POSTGRES" -v ON_ERROR_STOP=1 -f - <<SQL
CREATE TEMP TABLE staging (customer_id bigint, name text, segment text, city text, credit_limit numeric(12,2), day date);
\\copy staging FROM '$data/dimension_next.csv' CSV HEADER
ANALYZE staging;
CREATE TEMP TABLE changes AS
SELECT s.*, c.sk FROM staging s LEFT JOIN customer c ON c.customer_id = s.customer_id AND c.valid_to IS NULL
WHERE c.sk IS NULL
	OR (s.name, s.segment, s.city, s.credit_limit) IS DISTINCT FROM (c.name, c.segment, c.city, c.credit_limit);
ANALYZE changes;
UPDATE customer c SET valid_to = day FROM changes WHERE changes.sk = c.sk;
INSERT INTO customer (customer_id, name, segment, city, credit_limit, valid_from)
SELECT customer_id, name, segment, city, credit_limit, day FROM changes;
SQL

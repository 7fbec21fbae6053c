-- What the data sets share. Every value comes from range() and hash(), so the rows never change.
CREATE MACRO scaled(rows) AS greatest(1, round(rows * getenv('scale')::DOUBLE))::BIGINT;
-- n is a whole number below a bound, which follows from a row's number and a column's salt.
CREATE MACRO n(i, salt, bound) AS (hash(hash(i) // 2 + salt::UBIGINT) % bound::UBIGINT)::BIGINT;
CREATE MACRO pick(i, salt, options) AS options[1 + n(i, salt, len(options))];
CREATE MACRO cents(x) AS (x::DECIMAL(14, 0) * 0.01)::DECIMAL(12, 2);
CREATE MACRO uniform(i, salt) AS (1 + n(i, salt, 1000000000000)) / 1000000000001;
CREATE MACRO normal(i, salt) AS sqrt(-2 * ln(uniform(i, salt))) * cos(2 * pi() * uniform(i, salt + 1000));
-- skewed is like n, but the kth value comes about 1/k times as often as the first.
CREATE MACRO skewed(i, salt, bound) AS floor(pow(bound + 1, uniform(i, salt)))::BIGINT - 1;
-- maybe is null in so many rows of a hundred.
CREATE MACRO maybe(i, salt, nulls, value) AS if(n(i, salt + 2000, 100) >= nulls, value, NULL);
CREATE MACRO word(i, salt) AS pick(i, salt, [
  'carefully', 'final', 'deposits', 'sleep', 'quickly', 'regular', 'packages', 'among', 'the', 'ironic',
  'accounts', 'bold', 'requests', 'haggle', 'furiously', 'pending', 'foxes', 'even', 'above', 'special', 'ideas,',
  'express', 'pinto', 'beans', 'wake', 'blithely', 'silent', 'dolphins', 'nag', 'slyly', 'unusual']);
CREATE MACRO remark(i) AS concat_ws(' ', word(i, 101), word(i, 102), word(i, 103), word(i, 104));

-- Order keys are shuffled, and ship dates rise through the file, as in a table that is appended to day by day.
CREATE MACRO lineitem(total, orders) AS TABLE
SELECT 1 + n(i, 1, orders) AS orderkey, 1 + n(i, 2, scaled(200000)) AS partkey, 1 + n(i, 3, 500) AS suppkey,
  i + 1 AS lineid, 1 + n(i, 4, 50) AS quantity, cents(90000 + n(i, 5, 10000000)) AS price,
  cents(n(i, 6, 11))::DECIMAL(4, 2) AS discount, cents(n(i, 7, 9))::DECIMAL(4, 2) AS tax,
  pick(i, 8, ['A', 'N', 'R']) AS returnflag, pick(i, 9, ['F', 'O']) AS linestatus,
  DATE '1992-01-02' + (i * 2526 // total)::INTEGER AS shipdate,
  shipdate + (n(i, 10, 60) - 30)::INTEGER AS commitdate, shipdate + (1 + n(i, 11, 30))::INTEGER AS receiptdate,
  pick(i, 12, ['DELIVER IN PERSON', 'COLLECT COD', 'NONE', 'TAKE BACK RETURN']) AS shipinstruct,
  pick(i, 13, ['AIR', 'FOB', 'MAIL', 'RAIL', 'REG AIR', 'SHIP', 'TRUCK']) AS shipmode, remark(i) AS comment
FROM range(total) t(i);

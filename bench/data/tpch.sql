-- Seven tables with the columns, sizes and proportions of TPC-H's at scale factor 1, as CSV and as Parquet.
-- Each is in the order of its key. Dates are spread evenly through the files, so no row group can be skipped by them.
CREATE MACRO money(x) AS cents(x)::DECIMAL(15, 2);
CREATE MACRO term(i, salt) AS pick(i, salt, [
  'call', 'before', 'delivery', 'leave', 'at', 'gate', 'fragile', 'pallet', 'invoice', 'copy', 'to', 'buyer', 'dock',
  'closed', 'weekends,', 'repeat', 'order', 'keep', 'dry', 'signature', 'needed', 'customs', 'papers', 'attached',
  'partial', 'load', 'agreed', 'by', 'phone', 'check', 'labels']);
CREATE MACRO note(i, salt) AS concat_ws(' ', term(i, salt), term(i, salt + 1), term(i, salt + 2),
  maybe(i, salt, 30, term(i, salt + 3)), maybe(i, salt + 1, 40, term(i, salt + 4)));
CREATE MACRO street(i, salt) AS printf('%d %s Road, unit %d', 1 + n(i, salt, 9999),
  pick(i, salt + 1, ['Mill', 'Harbour', 'Station', 'Old Quarry', 'North']), 1 + n(i, salt + 2, 400));
CREATE MACRO phone(i, salt, nation) AS
  printf('%d-%03d-%03d-%04d', 10 + nation, n(i, salt, 1000), n(i, salt + 1, 1000), n(i, salt + 2, 10000));
CREATE MACRO list_price(part) AS 90000 + n(part, 300, 120000);
-- Three order keys in four are unused.
CREATE MACRO order_key(i) AS i // 8 * 32 + i % 8 + 1;
CREATE MACRO order_date(i) AS DATE '1992-01-01' + n(i, 301, 2406)::INTEGER;

CREATE TABLE region AS
SELECT i AS r_regionkey, ['AFRICA', 'AMERICA', 'ASIA', 'EUROPE', 'OCEANIA'][i + 1] AS r_name, note(i, 310) AS r_comment
FROM range(5) t(i);

CREATE TABLE nation AS
SELECT i AS n_nationkey, [
    'GHANA', 'BRAZIL', 'INDIA', 'FRANCE', 'AUSTRALIA', 'KENYA', 'CANADA', 'JAPAN', 'GERMANY', 'FIJI',
    'NIGERIA', 'CHILE', 'MALAYSIA', 'POLAND', 'NEW ZEALAND', 'SENEGAL', 'MEXICO', 'SOUTH KOREA', 'SPAIN', 'SAMOA',
    'TUNISIA', 'URUGUAY', 'THAILAND', 'SWEDEN', 'TONGA'][i + 1] AS n_name,
  i % 5 AS n_regionkey, note(i, 320) AS n_comment
FROM range(25) t(i);

CREATE TABLE supplier AS
SELECT i + 1 AS s_suppkey, printf('Supplier %09d', i + 1) AS s_name, street(i, 330) AS s_address,
  n(i, 333, 25) AS s_nationkey, phone(i, 334, s_nationkey) AS s_phone, money(n(i, 337, 1100000) - 100000) AS s_acctbal,
  concat_ws('. ', note(i, 340), note(i, 345)) AS s_comment
FROM range(scaled(10000)) t(i);

CREATE TABLE customer AS
SELECT i + 1 AS c_custkey, printf('Customer %09d', i + 1) AS c_name, street(i, 350) AS c_address,
  n(i, 353, 25) AS c_nationkey, phone(i, 354, c_nationkey) AS c_phone, money(n(i, 357, 1100000) - 100000) AS c_acctbal,
  pick(i, 358, ['AUTOMOBILE', 'BUILDING', 'FURNITURE', 'HOUSEHOLD', 'MACHINERY']) AS c_mktsegment,
  concat_ws('. ', note(i, 360), note(i, 365), note(i, 370)) AS c_comment
FROM range(scaled(150000)) t(i);

CREATE TABLE part AS
SELECT i + 1 AS p_partkey, note(i, 380) AS p_name, 'Maker ' || (1 + n(i, 385, 5)) AS p_mfgr,
  printf('Brand#%d%d', 1 + n(i, 385, 5), 1 + n(i, 386, 5)) AS p_brand,
  concat_ws(' ', pick(i, 387, ['BASIC', 'COMPACT', 'HEAVY', 'LIGHT', 'PREMIUM', 'PROMO']),
    pick(i, 388, ['CAST', 'COATED', 'FORGED', 'PAINTED', 'ROLLED']),
    pick(i, 389, ['ALUMINIUM', 'BRONZE', 'IRON', 'STEEL', 'ZINC'])) AS p_type,
  1 + n(i, 390, 50) AS p_size,
  pick(i, 391, ['XS', 'SM', 'MED', 'LG', 'XL']) || ' '
    || pick(i, 392, ['BAG', 'BOX', 'CASE', 'CRATE', 'PACK', 'ROLL', 'TRAY', 'TUB']) AS p_container,
  money(list_price(i + 1)) AS p_retailprice, term(i, 393) || ' ' || term(i, 394) AS p_comment
FROM range(scaled(200000)) t(i);

-- An order has one to seven lines, which are shipped within four months of it. A part has four suppliers.
CREATE TABLE lineitem AS
SELECT order_key(o) AS l_orderkey, 1 + n(i, 400, scaled(200000)) AS l_partkey,
  1 + n(l_partkey * 4 + n(i, 401, 4), 402, scaled(10000)) AS l_suppkey, line AS l_linenumber,
  units::DECIMAL(15, 2) AS l_quantity, money(units * list_price(l_partkey)) AS l_extendedprice,
  money(n(i, 403, 11)) AS l_discount, money(n(i, 404, 9)) AS l_tax,
  if(received > DATE '1995-06-17', 'N', pick(i, 405, ['A', 'R'])) AS l_returnflag,
  if(shipped > DATE '1995-06-17', 'O', 'F') AS l_linestatus,
  shipped AS l_shipdate, order_date(o) + (30 + n(i, 406, 61))::INTEGER AS l_commitdate, received AS l_receiptdate,
  pick(i, 407, ['DELIVER IN PERSON', 'COLLECT COD', 'NONE', 'TAKE BACK RETURN']) AS l_shipinstruct,
  pick(i, 408, ['AIR', 'FOB', 'MAIL', 'RAIL', 'REG AIR', 'SHIP', 'TRUCK']) AS l_shipmode, note(i, 410) AS l_comment
FROM (
  SELECT o, line, o * 8 + line AS i, 1 + n(i, 415, 50) AS units,
    order_date(o) + (1 + n(i, 416, 121))::INTEGER AS shipped, shipped + (1 + n(i, 417, 30))::INTEGER AS received
  FROM (SELECT o, unnest(range(1, 2 + n(o, 418, 7))) AS line FROM range(scaled(1500000)) t(o)));

-- One customer in three has no orders.
CREATE TABLE orders AS
SELECT l_orderkey AS o_orderkey, 1 + n(i, 420, scaled(100000)) * 3 // 2 AS o_custkey, status AS o_orderstatus,
  total AS o_totalprice, order_date(i) AS o_orderdate,
  pick(i, 421, ['1-URGENT', '2-HIGH', '3-MEDIUM', '4-NOT SPECIFIED', '5-LOW']) AS o_orderpriority,
  printf('Clerk %09d', 1 + n(i, 422, 1000)) AS o_clerk, 0::BIGINT AS o_shippriority,
  concat_ws('. ', note(i, 430), note(i, 435)) AS o_comment
FROM range(scaled(1500000)) t(i) JOIN (
  SELECT l_orderkey, if(min(l_linestatus) = max(l_linestatus), min(l_linestatus), 'P') AS status,
    sum(l_extendedprice * (1 - l_discount) * (1 + l_tax))::DECIMAL(15, 2) AS total
  FROM lineitem GROUP BY ALL
) ON l_orderkey = order_key(i)
ORDER BY o_orderkey;

COPY region TO 'tpch/region.csv';
COPY region TO 'tpch/region.parquet';
COPY nation TO 'tpch/nation.csv';
COPY nation TO 'tpch/nation.parquet';
COPY supplier TO 'tpch/supplier.csv';
COPY supplier TO 'tpch/supplier.parquet';
COPY customer TO 'tpch/customer.csv';
COPY customer TO 'tpch/customer.parquet';
COPY part TO 'tpch/part.csv';
COPY part TO 'tpch/part.parquet';
COPY orders TO 'tpch/orders.csv';
COPY orders TO 'tpch/orders.parquet';
COPY lineitem TO 'tpch/lineitem.csv';
COPY lineitem TO 'tpch/lineitem.parquet';

-- The tables of the data set tpch, by name, in either format.
SET VARIABLE region = {
  r_regionkey: 'BIGINT', r_name: 'VARCHAR', r_comment: 'VARCHAR'};
SET VARIABLE nation = {
  n_nationkey: 'BIGINT', n_name: 'VARCHAR', n_regionkey: 'BIGINT', n_comment: 'VARCHAR'};
SET VARIABLE supplier = {
  s_suppkey: 'BIGINT', s_name: 'VARCHAR', s_address: 'VARCHAR', s_nationkey: 'BIGINT', s_phone: 'VARCHAR',
  s_acctbal: 'DECIMAL(15,2)', s_comment: 'VARCHAR'};
SET VARIABLE customer = {
  c_custkey: 'BIGINT', c_name: 'VARCHAR', c_address: 'VARCHAR', c_nationkey: 'BIGINT', c_phone: 'VARCHAR',
  c_acctbal: 'DECIMAL(15,2)', c_mktsegment: 'VARCHAR', c_comment: 'VARCHAR'};
SET VARIABLE part = {
  p_partkey: 'BIGINT', p_name: 'VARCHAR', p_mfgr: 'VARCHAR', p_brand: 'VARCHAR', p_type: 'VARCHAR',
  p_size: 'BIGINT', p_container: 'VARCHAR', p_retailprice: 'DECIMAL(15,2)', p_comment: 'VARCHAR'};
SET VARIABLE orders = {
  o_orderkey: 'BIGINT', o_custkey: 'BIGINT', o_orderstatus: 'VARCHAR', o_totalprice: 'DECIMAL(15,2)',
  o_orderdate: 'DATE', o_orderpriority: 'VARCHAR', o_clerk: 'VARCHAR', o_shippriority: 'BIGINT',
  o_comment: 'VARCHAR'};
SET VARIABLE lineitem = {
  l_orderkey: 'BIGINT', l_partkey: 'BIGINT', l_suppkey: 'BIGINT', l_linenumber: 'BIGINT',
  l_quantity: 'DECIMAL(15,2)', l_extendedprice: 'DECIMAL(15,2)', l_discount: 'DECIMAL(15,2)',
  l_tax: 'DECIMAL(15,2)', l_returnflag: 'VARCHAR', l_linestatus: 'VARCHAR', l_shipdate: 'DATE',
  l_commitdate: 'DATE', l_receiptdate: 'DATE', l_shipinstruct: 'VARCHAR', l_shipmode: 'VARCHAR',
  l_comment: 'VARCHAR'};

CREATE MACRO tpch_csv(name) AS TABLE FROM typed_csv(getenv('data') || '/tpch/' || name || '.csv', getvariable(name));
CREATE MACRO tpch_parquet(name) AS TABLE FROM read_parquet(getenv('data') || '/tpch/' || name || '.parquet');

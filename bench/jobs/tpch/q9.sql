COPY (
  SELECT n_name, year(o_orderdate) AS year,
    sum(p_retailprice * l_quantity - l_extendedprice * (1 - l_discount)) AS given
  FROM tpch_${format}('lineitem')
    JOIN tpch_${format}('part') ON l_partkey = p_partkey
    JOIN tpch_${format}('supplier') ON l_suppkey = s_suppkey
    JOIN tpch_${format}('orders') ON l_orderkey = o_orderkey
    JOIN tpch_${format}('nation') ON s_nationkey = n_nationkey
  WHERE p_name LIKE '%fragile%'
  GROUP BY ALL ORDER BY n_name, year DESC
) TO '${out}/q9_${format}.csv';

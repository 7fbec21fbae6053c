COPY (
  SELECT c_name, c_custkey, o_orderkey, o_orderdate, o_totalprice, sum(l_quantity) AS quantity
  FROM tpch_${format}('customer')
    JOIN tpch_${format}('orders') ON c_custkey = o_custkey
    JOIN tpch_${format}('lineitem') ON o_orderkey = l_orderkey
  WHERE o_orderkey IN (SELECT l_orderkey FROM tpch_${format}('lineitem') GROUP BY ALL HAVING sum(l_quantity) > 300)
  GROUP BY ALL ORDER BY o_totalprice DESC, o_orderdate, o_orderkey LIMIT 100
) TO '${out}/q18_${format}.csv';

COPY (
  SELECT o_orderkey, o_orderdate, o_shippriority, sum(l_extendedprice * (1 - l_discount)) AS revenue
  FROM tpch_${format}('customer')
    JOIN tpch_${format}('orders') ON c_custkey = o_custkey
    JOIN tpch_${format}('lineitem') ON o_orderkey = l_orderkey
  WHERE c_mktsegment = 'BUILDING' AND o_orderdate < DATE '1995-03-15' AND l_shipdate > DATE '1995-03-15'
  GROUP BY ALL ORDER BY revenue DESC, o_orderdate, o_orderkey LIMIT 10
) TO '${out}/q3_${format}.csv';

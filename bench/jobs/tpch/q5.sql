COPY (
  SELECT n_name, sum(l_extendedprice * (1 - l_discount)) AS revenue
  FROM tpch_${format}('customer')
    JOIN tpch_${format}('orders') ON c_custkey = o_custkey
    JOIN tpch_${format}('lineitem') ON o_orderkey = l_orderkey
    JOIN tpch_${format}('supplier') ON l_suppkey = s_suppkey AND c_nationkey = s_nationkey
    JOIN tpch_${format}('nation') ON c_nationkey = n_nationkey
    JOIN tpch_${format}('region') ON n_regionkey = r_regionkey
  WHERE r_name = 'ASIA' AND o_orderdate >= DATE '1994-01-01' AND o_orderdate < DATE '1995-01-01'
  GROUP BY ALL ORDER BY revenue DESC
) TO '${out}/q5_${format}.csv';

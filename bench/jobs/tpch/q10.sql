COPY (
  SELECT c_custkey, c_name, c_acctbal, c_phone, n_name, c_address, c_comment,
    sum(l_extendedprice * (1 - l_discount)) AS revenue
  FROM tpch_${format}('customer')
    JOIN tpch_${format}('orders') ON c_custkey = o_custkey
    JOIN tpch_${format}('lineitem') ON o_orderkey = l_orderkey
    JOIN tpch_${format}('nation') ON c_nationkey = n_nationkey
  WHERE o_orderdate >= DATE '1993-10-01' AND o_orderdate < DATE '1994-01-01' AND l_returnflag = 'R'
  GROUP BY ALL ORDER BY revenue DESC, c_custkey LIMIT 20
) TO '${out}/q10_${format}.csv';

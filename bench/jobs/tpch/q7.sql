COPY (
  SELECT n1.n_name AS seller, n2.n_name AS buyer, year(l_shipdate) AS year,
    sum(l_extendedprice * (1 - l_discount)) AS revenue
  FROM tpch_${format}('supplier')
    JOIN tpch_${format}('lineitem') ON s_suppkey = l_suppkey
    JOIN tpch_${format}('orders') ON l_orderkey = o_orderkey
    JOIN tpch_${format}('customer') ON o_custkey = c_custkey
    JOIN tpch_${format}('nation') n1 ON s_nationkey = n1.n_nationkey
    JOIN tpch_${format}('nation') n2 ON c_nationkey = n2.n_nationkey
  WHERE ((n1.n_name = 'FRANCE' AND n2.n_name = 'GERMANY') OR (n1.n_name = 'GERMANY' AND n2.n_name = 'FRANCE'))
    AND l_shipdate BETWEEN DATE '1995-01-01' AND DATE '1996-12-31'
  GROUP BY ALL ORDER BY seller, buyer, year
) TO '${out}/q7_${format}.csv';

COPY (
  SELECT year(o_orderdate) AS year,
    round(sum(CASE WHEN n2.n_name = 'BRAZIL' THEN l_extendedprice * (1 - l_discount) ELSE 0 END)
      / sum(l_extendedprice * (1 - l_discount)), 4) AS share
  FROM tpch_${format}('part')
    JOIN tpch_${format}('lineitem') ON p_partkey = l_partkey
    JOIN tpch_${format}('supplier') ON l_suppkey = s_suppkey
    JOIN tpch_${format}('orders') ON l_orderkey = o_orderkey
    JOIN tpch_${format}('customer') ON o_custkey = c_custkey
    JOIN tpch_${format}('nation') n1 ON c_nationkey = n1.n_nationkey
    JOIN tpch_${format}('region') ON n1.n_regionkey = r_regionkey
    JOIN tpch_${format}('nation') n2 ON s_nationkey = n2.n_nationkey
  WHERE r_name = 'AMERICA' AND p_type = 'BASIC COATED STEEL'
    AND o_orderdate BETWEEN DATE '1995-01-01' AND DATE '1996-12-31'
  GROUP BY ALL ORDER BY year
) TO '${out}/q8_${format}.csv';

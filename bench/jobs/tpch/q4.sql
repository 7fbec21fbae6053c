COPY (
  SELECT o_orderpriority, count(*) AS orders
  FROM tpch_${format}('orders')
  WHERE EXISTS (FROM tpch_${format}('lineitem') WHERE l_orderkey = o_orderkey AND l_commitdate < l_receiptdate)
    AND o_orderdate >= DATE '1993-07-01' AND o_orderdate < DATE '1993-10-01'
  GROUP BY ALL ORDER BY o_orderpriority
) TO '${out}/q4_${format}.csv';

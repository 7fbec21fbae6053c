COPY (
  SELECT l_shipmode, count_if(o_orderpriority IN ('1-URGENT', '2-HIGH')) AS high_lines,
    count_if(o_orderpriority NOT IN ('1-URGENT', '2-HIGH')) AS low_lines
  FROM tpch_${format}('lineitem') JOIN tpch_${format}('orders') ON l_orderkey = o_orderkey
  WHERE l_shipmode IN ('MAIL', 'SHIP') AND l_commitdate < l_receiptdate AND l_shipdate < l_commitdate
    AND l_receiptdate >= DATE '1994-01-01' AND l_receiptdate < DATE '1995-01-01'
  GROUP BY ALL ORDER BY l_shipmode
) TO '${out}/q12_${format}.csv';

COPY (
  SELECT round(100 * sum(CASE WHEN p_type LIKE 'PROMO%' THEN l_extendedprice * (1 - l_discount) ELSE 0 END)
    / sum(l_extendedprice * (1 - l_discount)), 4) AS percent
  FROM tpch_${format}('lineitem') JOIN tpch_${format}('part') ON l_partkey = p_partkey
  WHERE l_shipdate >= DATE '1995-09-01' AND l_shipdate < DATE '1995-10-01'
) TO '${out}/q14_${format}.csv';

COPY (
  SELECT sum(l_extendedprice * (1 - l_discount)) AS revenue
  FROM tpch_${format}('lineitem') JOIN tpch_${format}('part') ON l_partkey = p_partkey
  WHERE l_shipmode IN ('AIR', 'REG AIR') AND l_shipinstruct = 'DELIVER IN PERSON' AND (
    (p_brand = 'Brand#12' AND p_container IN ('SM BAG', 'SM BOX', 'SM CASE', 'SM PACK')
      AND l_quantity BETWEEN 1 AND 11 AND p_size BETWEEN 1 AND 5)
    OR (p_brand = 'Brand#23' AND p_container IN ('MED BAG', 'MED BOX', 'MED CASE', 'MED PACK')
      AND l_quantity BETWEEN 10 AND 20 AND p_size BETWEEN 1 AND 10)
    OR (p_brand = 'Brand#34' AND p_container IN ('LG BAG', 'LG BOX', 'LG CASE', 'LG PACK')
      AND l_quantity BETWEEN 20 AND 30 AND p_size BETWEEN 1 AND 15))
) TO '${out}/q19_${format}.csv';

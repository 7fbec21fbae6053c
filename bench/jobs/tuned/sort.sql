COPY (
  FROM valid_sales('${data}/sales.csv') ORDER BY customer_id, order_id
) TO '${out}/sort.csv';

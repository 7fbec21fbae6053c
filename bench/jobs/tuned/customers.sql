COPY (
  SELECT customer_id, count(*) orders, sum(amount) revenue FROM valid_sales('${data}/sales.csv') GROUP BY customer_id
) TO '${out}/customers.csv';

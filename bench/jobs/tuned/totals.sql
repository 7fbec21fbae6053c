COPY (
  SELECT state, count(*) orders, sum(quantity) units, sum(amount) revenue, max(order_date) last_order
  FROM valid_sales('${data}/sales.csv') GROUP BY state ORDER BY state
) TO '${out}/totals.csv';

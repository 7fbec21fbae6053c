COPY (
  SELECT segment, count(*) orders, sum(amount) revenue
  FROM valid_sales('${data}/sales.csv') JOIN read_csv('${data}/customers.csv', all_varchar = true) USING (customer_id)
  GROUP BY segment ORDER BY segment
) TO '${out}/enrich.csv';

COPY (
  FROM orders('${data}/orders.csv')
) TO '${out}/postgres_csv.csv';

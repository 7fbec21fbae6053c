COPY (
  FROM orders('${data}/orders.csv')
) TO '${out}/csv_sqlite.csv';

COPY (
  FROM orders('${data}/orders.csv')
) TO '${out}/sqlite_csv.csv';

COPY (
  FROM orders('${data}/orders.csv') LIMIT (SELECT count(*) // 5 FROM orders('${data}/orders.csv'))
) TO '${out}/xlsx.csv';

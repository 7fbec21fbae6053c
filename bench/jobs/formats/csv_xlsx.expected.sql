COPY (FROM orders('${data}/orders_few.csv')) TO '${out}/csv_xlsx.csv';

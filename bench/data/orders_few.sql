-- The first of the orders: few enough for a writer of workbooks in Python.
COPY (FROM read_csv('orders.csv', all_varchar = true) LIMIT scaled(30000)) TO 'orders_few.csv';

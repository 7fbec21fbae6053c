COPY (FROM lineitem(scaled(1500000), scaled(1000000))) TO 'lineitem.csv';

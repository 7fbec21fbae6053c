CREATE TABLE lines AS FROM lineitem(scaled(1500000), scaled(1000000));
COPY lines TO 'lineitem.csv.gz';
COPY lines TO 'lineitem.csv.zst';
COPY lines TO 'lineitem.parquet';

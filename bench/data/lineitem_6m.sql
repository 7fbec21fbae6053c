-- Four times the rows of lineitem, on which a query of Parquet would time little but the start of a process.
COPY (FROM lineitem(scaled(6000000), scaled(4000000))) TO 'lineitem_6m.parquet';

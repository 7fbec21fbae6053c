COPY (
  FROM '${data}/unseen/meters.parquet' WHERE tariff != 'Nacht'
) TO '${out}/meters.csv';

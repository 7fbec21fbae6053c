COPY (
  FROM '${data}/trips_arrow_none.parquet' WHERE payment = 'card'
) TO '${out}/arrow_none.jsonl' (FORMAT json);

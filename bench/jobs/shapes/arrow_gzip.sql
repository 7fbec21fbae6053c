COPY (
  SELECT *, length(body) AS characters FROM '${data}/reviews_arrow_gzip.parquet'
) TO '${out}/arrow_gzip.jsonl' (FORMAT json);

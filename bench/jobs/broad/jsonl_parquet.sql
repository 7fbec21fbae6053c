COPY (
  SELECT id, ts, kind, "user".id AS user_id, "user".geo.country, page.url, page.latency
  FROM read_json('${data}/events.jsonl', format = 'newline_delimited', columns = {
    id: 'VARCHAR', ts: 'TIMESTAMPTZ', kind: 'VARCHAR',
    "user": 'STRUCT(id BIGINT, geo STRUCT(country VARCHAR))', page: 'STRUCT(url VARCHAR, latency DOUBLE)'})
) TO '${out}/jsonl_parquet.parquet' (COMPRESSION snappy);

COPY (
  SELECT * EXCLUDE ("user"), "user".id AS user_id, "user".city
  FROM read_json('${data}/requests.jsonl', format = 'newline_delimited', columns = {
    ts: 'TIMESTAMPTZ', service: 'VARCHAR', path: 'VARCHAR', status: 'BIGINT', seconds: 'DOUBLE', bytes: 'BIGINT',
    trace: 'VARCHAR', cached: 'BOOLEAN', error: 'VARCHAR', "user": 'STRUCT(id BIGINT, city VARCHAR)'})
) TO '${out}/loose_json.parquet' (COMPRESSION snappy);

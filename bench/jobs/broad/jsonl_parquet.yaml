# Flattens nested JSON Lines into Parquet.
# bench: {data: [events]}
version: 1
pipeline: jsonl_parquet

params:
  data: data
  out: out

steps:
  - name: events
    read_json:
      path: ${data}/events.jsonl
      fields:
        id: string
        ts: timestamp
        kind: string
        user_id: {type: int, column: user.id}
        country: {type: string, column: user.geo.country}
        url: {type: string, column: page.url}
        latency: {type: float, column: page.latency}

  - name: result
    write_parquet:
      path: ${out}/jsonl_parquet.parquet

# JSON Lines whose keys are optional and in no fixed order, to Parquet.
# bench: {data: [requests]}
version: 1
pipeline: loose_json

params:
  data: data
  out: out

steps:
  - name: input
    read_json:
      path: ${data}/requests.jsonl
      fields:
        ts: timestamp
        service: string
        path: string
        status: int
        seconds: float
        bytes: int
        trace: string
        cached: bool
        error: string
        user_id: {type: int, column: user.id}
        city: {type: string, column: user.city}

  - name: result
    write_parquet:
      path: ${out}/loose_json.parquet

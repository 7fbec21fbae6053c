# An app's events, each kind with its own keys, from JSON Lines to CSV.
# bench: {data: [unseen/clicks], compare_as: {"seconds|value": DOUBLE}}
version: 1
pipeline: clicks

params:
  data: data
  out: out

steps:
  - name: input
    read_json:
      path: ${data}/unseen/clicks.jsonl
      fields:
        id: int
        kind: string
        session: string
        member: int
        page: string
        seconds: float
        query: string
        hits: int
        value: float

  - name: by_people
    filter: kind != "ping"

  - name: result
    write_csv:
      path: ${out}/clicks.csv

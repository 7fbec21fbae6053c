# Keeps the first row of each of 1.2 million keys of 32 characters.
# bench: {data: [events], any_order: true}
version: 1
pipeline: unique

params:
  data: data
  out: out

steps:
  - name: events
    read_csv:
      path: ${data}/events.csv
      fields:
        event_id: string
        user_id: int
        kind: string
        url: string
        amount: decimal(12,2)

  - name: first
    unique: {by: [event_id]}

  - name: result
    write_csv:
      path: ${out}/unique.csv

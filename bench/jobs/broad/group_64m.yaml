# Makes 1.2 million groups. It runs under --memory 64MiB.
# bench: {data: [events], any_order: true, flags: [--memory, 64MiB]}
version: 1
pipeline: group_64m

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
        amount: decimal(12,2)

  - name: totals
    group:
      by: [event_id]
      aggregate:
        events: count()
        amount: sum(amount)
        user_id: max(user_id)

  - name: result
    write_csv:
      path: ${out}/group_64m.csv

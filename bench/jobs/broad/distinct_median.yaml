# Distinct users and the median latency of 48 groups.
# bench: {data: [events], any_order: true, compare_as: {latency: "DECIMAL(18,6)"}}
version: 1
pipeline: distinct_median

params:
  data: data
  out: out

steps:
  - name: events
    read_csv:
      path: ${data}/events.csv
      fields:
        user_id: int
        kind: string
        country: string
        latency: float

  - name: totals
    group:
      by: [country, kind]
      aggregate:
        users: count_distinct(user_id)
        latency: median(latency)

  - name: result
    write_csv:
      path: ${out}/distinct_median.csv

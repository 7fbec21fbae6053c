# bench: {data: [text]}
version: 1
pipeline: text

params:
  data: data
  out: out

steps:
  - name: input
    read_csv:
      path: ${data}/text.csv
      fields:
        ticket: int
        channel: string
        body: string

  - name: totals
    group:
      by: [channel]
      aggregate:
        tickets: count()
        with_address: count_if(regex_contains(body, `[\w.+-]+@[\w-]+\.[a-z]{2,}`))
        longest: max(length(body))

  - name: ordered
    sort: {by: [channel]}

  - name: result
    write_csv:
      path: ${out}/text.csv

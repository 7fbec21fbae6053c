# Support tickets with long text in many scripts, some of several lines, from CSV to JSON Lines.
# bench: {data: [unseen/tickets]}
version: 1
pipeline: tickets

params:
  data: data
  out: out

steps:
  - name: input
    read_csv:
      path: ${data}/unseen/tickets.csv
      fields:
        ticket: int
        opened: date
        sender: string
        channel: string
        team: string
        stars: int
        hours: float
        subject: string
        body: string

  - name: written
    filter: channel != "phone"

  - name: result
    write_json:
      path: ${out}/tickets.jsonl

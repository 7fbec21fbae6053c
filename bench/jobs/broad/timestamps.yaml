# Reads local times of Paris in one format, and writes those of New York in another.
# bench: {data: [events]}
version: 1
pipeline: timestamps
timezone: Europe/Paris

params:
  data: data
  out: out

steps:
  - name: events
    read_csv:
      path: ${data}/events.csv
      fields:
        user_id: int
        happened: {type: timestamp, format: "dd/MM/yyyy HH:mm:ss"}

  - name: parts
    compute:
      paris_hour: hour(happened)
      due: add_hours(happened, 36)

  - name: result
    write_csv:
      path: ${out}/timestamps.csv
      timezone: America/New_York
      formats: {happened: "yyyyMMdd HH:mm:ss", due: "yyyyMMdd HH:mm:ss"}

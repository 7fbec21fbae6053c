# bench: {data: [sensors], compare_as: {latest: TIMESTAMP}}
version: 1
pipeline: sensors

params:
  data: data
  out: out

steps:
  - name: input
    read_csv:
      path: ${data}/sensors.csv
      fields:
        taken: timestamp
        site: string
        sensor: int
        temperature: float
        pressure: float

  - name: totals
    group:
      by: [site, sensor]
      aggregate:
        readings: count()
        coldest: min(temperature)
        warm: sum(temperature) > 12 * readings
        peak: max(pressure)
        latest: max(taken)

  - name: ordered
    sort: {by: [site, sensor]}

  - name: result
    write_csv:
      path: ${out}/sensors.csv

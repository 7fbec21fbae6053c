# A running sum and the previous value, for each of 200,000 keys.
# bench: {data: [lineitem], any_order: true}
version: 1
pipeline: window

params:
  data: data
  out: out

steps:
  - name: lines
    read_csv:
      path: ${data}/lineitem.csv
      fields:
        partkey: int
        lineid: int
        price: decimal(12,2)
        shipdate: date

  - name: running
    window:
      by: [partkey]
      order_by: [lineid]
      compute:
        so_far: running_sum(price)
        previous: lag(shipdate)

  - name: result
    write_csv:
      path: ${out}/window.csv

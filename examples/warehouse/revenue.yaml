version: 1
pipeline: revenue
description: Prints the revenue of each segment, by what each customer was on the day of the sale.

steps:
  - name: sales
    read_table:
      connection: dwh
      query: SELECT segment, revenue FROM sale JOIN customer USING (customer_key)
      fields: {segment: string, revenue: "decimal(12,2)"}

  - name: totals
    group: {by: [segment], aggregate: {sales: count(), revenue: sum(revenue)}}

  - name: sorted
    sort: {by: [segment]}

  - name: print
    write_csv: {path: "-"}

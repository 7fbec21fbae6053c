# Loads the payments of a bank's file, gives each its batch, and publishes nothing unless they agree with the trailer.
version: 1
pipeline: bank_file

params:
  input: ${PROJECT_HOME}/bank.txt
  out: out

steps:
  - name: batches
    read_fixed:
      path: ${input}
      when: {start: 1, is: B, skip: [H]}
      unclaimed: reject # a record of any other type than H, B, D and T fails the run
      fields:
        batch: {type: int, start: 2, width: 4}
        purpose: {type: string, width: 10}
        pay_on: {type: date, width: 8, format: yyyyMMdd}
  - name: batch_places
    compute: {file: file_name(), line: line_number()}

  - name: trailers
    read_fixed:
      path: ${input}
      when: {start: 1, is: T}
      fields:
        stated_count: {type: int, start: 2, width: 6, required: true}
        stated_total: {type: "decimal(12,2)", width: 13, implied: 2, sign: trailing, required: true}
  - name: stated
    from: trailers
    compute: {file: file_name()}

  - name: details
    read_fixed:
      path: ${input}
      when: {start: 1, is: D}
      units: characters
      fields:
        account: {type: string, start: 2, width: 10}
        payee: {type: string, width: 20}
        amount: {type: "decimal(10,2)", width: 11, implied: 2, sign: trailing, required: true}
  - name: detail_places
    from: details
    compute: {file: file_name(), line: line_number()}

  # The batch of a payment is the last one that starts above it in its file.
  - name: in_batch
    lookup: {source: batch_places, keys: [file], as_of: line, take: [batch, purpose, pay_on]}
  - name: payments
    write_csv:
      path: ${out}/payments.csv
      fields: [batch, purpose, pay_on, account, payee, amount]

  - name: found
    from: detail_places
    group:
      by: [file]
      aggregate: {found_count: count(), found_total: sum(amount)}
  # A full join keeps a file that has lost its trailer, or all its payments.
  - name: both
    join: {source: stated, keys: [file], type: full}
  - name: agree
    abort:
      when: stated_count == null or stated_count != (found_count ?? 0) or stated_total != (found_total ?? 0)
      message: >-
        ${row.file} has ${row.found_count} payments of ${row.found_total} in all,
        but its trailer says ${row.stated_count} of ${row.stated_total}

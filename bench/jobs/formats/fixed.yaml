# Totals the details of a fixed-width file, from every field.
# bench: {data: [postings], any_order: true}
version: 1
pipeline: fixed

params:
  data: data
  out: out

steps:
  - name: postings
    read_fixed:
      path: ${data}/postings.txt
      when: {start: 1, is: D, skip: [H, T]}
      fields:
        id: {type: int, start: 2, width: 10}
        account: {type: string, width: 12}
        payee: {type: string, width: 24}
        amount: {type: "decimal(12,2)", width: 12, implied: 2, sign: trailing}
        fee: {type: "decimal(12,2)", width: 6, implied: 2}
        branch: {type: int, width: 4}
        posted: {type: date, width: 10}
        currency: {type: string, width: 3}
        memo: {type: string, width: 30}

  - name: totals
    group:
      by: [payee, currency]
      aggregate:
        postings: count()
        total: sum(amount)
        fees: sum(fee)
        last_id: max(id)
        last_branch: max(branch)
        last_day: max(posted)
        memos: count(memo)
        accounts: count(account)

  - name: result
    write_csv:
      path: ${out}/fixed.csv

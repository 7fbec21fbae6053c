version: 1
cases:
  - name: a good night is archived, and nobody is told
    expect:
      load/table: {count: 29}
      load/rejects: [{error_codes: NOT_DATE}]
    expect_actions: {archive: success, alert: skipped}

  - name: an unknown currency is mailed, and not archived
    given:
      load/sales: [{order_id: 1, day: 2026-02-27, amount: 1, currency: XTS}]
    status: failed
    message: unknown currency XTS
    expect_actions: {archive: skipped, alert: success}

  - name: a missing file is mailed
    outcomes: {arrived: false}
    status: failed
    expect_actions: {load: skipped, alert: success}

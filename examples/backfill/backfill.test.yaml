version: 1
cases:
  - name: loads each day of the range
    params: {from: 2026-01-01, to: 2026-01-03}
    expect_actions: {days: success}

  - name: names the day that has no file
    params: {from: 2025-12-31, to: 2026-01-01}
    status: failed
    message: for 2025-12-31, day 1 of 2

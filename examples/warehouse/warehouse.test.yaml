version: 1
params: {night: 1}
cases:
  - name: no fact is loaded without its dimensions
    outcomes: {dimensions: failed, facts: success, rekey: success}
    status: failed
    expect_actions: {facts: skipped}

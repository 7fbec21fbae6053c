version: 1
params: {night: 1}
cases:
  - name: a file that is loaded is passed over
    state: {changes: {files: [nights/1/customers.csv]}}
    expect:
      customer: []
      rate: [{currency: EUR}, {currency: USD}]
    expect_state: {published: {new_files: [nights/1/rates.csv]}}

version: 1
cases:
  - name: a short postal code is rejected
    expect:
      result: [{postal_code: "01067"}, {postal_code: "10001"}]
      rejects: [{customer_id: 2, error_codes: POSTAL_CODE}]

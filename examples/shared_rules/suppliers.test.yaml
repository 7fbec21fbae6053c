version: 1
cases:
  - name: shared and own rules both apply
    expect:
      result: [{supplier_id: 1}]
      rejects:
        - {supplier_id: 2, error_codes: REQUIRED}
        - {supplier_id: 3, error_codes: COUNTRY}

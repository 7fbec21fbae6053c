version: 1
cases:
  - name: an unknown currency fails the run
    status: failed
    message: payment 3 is in XTS

  - name: known currencies pass
    given:
      payments: [[1, EUR, 12.00], [2, USD, 7.50]]
    expect:
      result: [{id: 1}, {id: 2}]

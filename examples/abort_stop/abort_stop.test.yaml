version: 1
cases:
  - name: the third draft stops the run
    status: stopped
    message: not final yet
    expect:
      rejects: [{id: three}]

  - name: two drafts are tolerated
    given:
      invoices: [[1, draft], [2, draft], [3, final]]
    expect:
      rejects: []
      result: {count: 3}

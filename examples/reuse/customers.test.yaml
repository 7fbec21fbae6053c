version: 1
cases:
  - name: sets aside an address without @
    expect:
      result: [{id: 1, name: North Mill, email: orders@example.org}]
      rejects: [{id: 2, error_step: clean/mail/checked, error_codes: EMAIL}]

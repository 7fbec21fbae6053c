version: 1
input: {label: string, address: string}
cases:
  - name: tidies both fields
    given:
      input: [["North  Mill ", " Orders@Example.org"]]
    expect:
      output: [[North Mill, orders@example.org]]

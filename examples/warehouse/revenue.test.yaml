version: 1
cases:
  - name: each segment has one line
    given: {sales: [[wholesale, 5], [retail, 1], [wholesale, 2.50]]}
    expect: {print: [[retail, 1, 1], [wholesale, 2, 7.50]]}

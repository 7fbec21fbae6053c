version: 1
cases:
  - name: each payment has the batch above it
    expect:
      payments:
        - {batch: 1, pay_on: 2026-01-06, payee: ADA OKAFOR, amount: 2150.00}
        - {batch: 1, pay_on: 2026-01-06, payee: JOSÉ MARTÍN, amount: 1987.50}
        - {batch: 2, pay_on: 2026-01-08, payee: BAKER & SONS, amount: 450.99}
        - {batch: 2, pay_on: 2026-01-08, payee: BAKER & SONS, amount: -12.50}

  - name: a lost payment fails the run
    params: {input: lost_payment.txt}
    status: failed
    message: has 3 payments of 4588.49 in all, but its trailer says 4 of 4575.99

  - name: so does a lost trailer
    params: {input: lost_trailer.txt}
    status: failed
    message: has 4 payments

  - name: and a record of a new type
    given:
      batches:
        text: |
          H20260105NORTHBANK
          R9902113458RETURNED
    status: failed
    message: no step reads a record of type "R"

version: 1
cases:
  - name: sets aside swapped digits, and what is no IBAN at all
    expect:
      result:
        - {id: 1, bank_country: GB, bank_account: WEST12345698765432}
        - {id: 3, bank_country: DE, bank_account: "370400440532013000"}
      rejects:
        - {id: 2, error_codes: CHECK_DIGIT}
        - {id: 4, error_codes: FUNCTION_ERROR}

version: 1
pipeline: customers
steps:
  - name: contacts
    read_csv: {path: "${PROJECT_HOME}/customers.csv", fields: contact}
  - name: clean
    use: {file: lib/clean.yaml, with: {label: name, address: email}}
    on_error: {to: rejects, max_errors: 10}
  - name: result
    write_csv: {path: out/contacts.csv}
  - name: rejects
    write_csv: {path: out/contacts-rejects.csv}

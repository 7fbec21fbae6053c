version: 1
fragment: clean
args: {label: field, address: field}
steps:
  - name: tidy
    compute: {label: squeeze(label)}
  - name: mail
    use: {file: mail.cue, with: {address: address}}

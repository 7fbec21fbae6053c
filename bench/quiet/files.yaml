# Adds the rows of a folder's new files to one file.
version: 1
pipeline: files

params:
  dir:

state: {path: "${dir}/state"}

steps:
  - name: deliveries
    read_csv:
      path: ${dir}/in/*.csv
      only_new: true
      fields: {id: int, amount: int}

  - name: load
    write_csv: {path: "${dir}/all.csv", append: true}

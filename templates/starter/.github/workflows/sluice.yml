# Set the repository variable SLUICE_SOURCE first: see ci/install-sluice.sh.
name: sluice

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
          cache: false # it is keyed on a go.sum, and this project has none
      - name: Install Sluice
        env:
          SLUICE_SOURCE: ${{ vars.SLUICE_SOURCE }}
        run: |
          sh ci/install-sluice.sh "$RUNNER_TEMP/sluice"
          echo "$RUNNER_TEMP/sluice" >> "$GITHUB_PATH"
      - run: sluice check . --strict --format github
      - run: sluice test .
      - run: sluice build . -o bin
      - run: sluice image pipelines/sales.yaml -o bin/sales.tar
      - uses: actions/upload-artifact@v4
        with:
          name: build
          path: bin/

set positional-arguments
set shell := ["bash", "-cu"]

# List the recipes.
default:
    @just --list --unsorted

# Build the compiler as bin/sluice.
build:
    go build -o bin/sluice ./cmd/sluice

# Run the tests, with any flags of go test.
test *flags:
    go test ./... "$@"

# Write docs/reference from the schema and the compiler's tables.
reference:
    go test ./compiler/internal/reference -update

# Run gofmt, go vet and golangci-lint.
lint:
    .ci/run lint

# Time jobs against DuckDB and Polars; bench/README.md lists the flags.
bench *args:
    go run ./bench "$@"

# Time loads into a temporary PostgreSQL server against psql.
bench-postgres *args:
    go run ./bench --postgres "$@"

# Run every fuzz target for a while.
fuzz time="10s" packages="./...":
    #!/usr/bin/env bash
    set -euo pipefail
    for package in $(go list "$2"); do
        for target in $(go test -list '^Fuzz' "$package" | grep '^Fuzz' || true); do
            echo "$package $target"
            go test -run '^$' -fuzz "^$target\$" -fuzztime "$1" "$package"
        done
    done

# Run examples/NAME/NAME.yaml, with any flags of sluice run.
example name="sales" *flags: build
    cd "examples/$1" && ../../bin/sluice run "$1.yaml" "${@:2}"

# Run Apache Hop's tests in a folder with a cases.json through the importer; -run REGEXP chooses some.
conformance dir *flags: build
    go run ./internal/hop/conformance -sluice bin/sluice "${@:2}" "$1"

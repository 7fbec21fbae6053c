package main

import (
	"slices"
	"strconv"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/sluice-etl/sluice/internal/testing/shardtest"
)

func shardsScript(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: shards N PROGRAM ARG...")
	}
	shards, err := strconv.Atoi(args[0])
	ts.Check(err)
	ts.Check(ts.Exec(args[1], "--describe"))
	run := shardtest.Run{Shards: shards, Work: "work", ID: ts.Getenv("RUN")}
	ts.Check(run.UpToFinish([]byte(ts.ReadFile("stdout")), func(_ string, flags []string) error {
		return ts.Exec(args[1], slices.Concat(flags, args[2:])...)
	}))
}

package main

import (
	"encoding/json"
	"slices"
	"strconv"

	"github.com/rogpeppe/go-internal/testscript"
)

func shardsScript(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: shards N PROGRAM ARG...")
	}
	shards, err := strconv.Atoi(args[0])
	ts.Check(err)
	ts.Check(ts.Exec(args[1], "--describe"))
	var description struct{ Phases []string }
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &description))
	for _, phase := range description.Phases[:len(description.Phases)-1] {
		for shard := range shards {
			flags := []string{"--shards", args[0], "--work", "work", "--run-id", ts.Getenv("RUN"), "--phase", phase, "--shard", strconv.Itoa(shard)}
			ts.Check(ts.Exec(args[1], slices.Concat(flags, args[2:])...))
		}
	}
}

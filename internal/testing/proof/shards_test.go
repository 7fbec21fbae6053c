package proof

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"github.com/sluice-etl/sluice/runtime/spec"
)

// runShards runs every phase but the last, each shard with settings of its own. It returns the flags of the last.
func (c *checker) runShards(shards, rows int, params []string) []string {
	dir := filepath.Join(c.dir, "out")
	must(c.T, os.RemoveAll(filepath.Join(c.dir, "work")))
	flags := func(phase string) []string {
		return append([]string{
			"--shards", strconv.Itoa(shards), "--work", "../work", "--run-id", "trial", "--phase", phase,
			"--threads", pick(c.dice, "1", "3"), "--memory", pick(c.dice, "1KiB", "64KiB", "1GiB"),
			"--row-set-size", strconv.Itoa(pick(c.dice, 2+rows/100, 64, 10_000)),
		}, params...)
	}
	for _, phase := range c.phases() {
		for shard := 0; shard < shards && phase != spec.FinishPhase; shard++ {
			cmd := c.binary.command(c.T, c.name, dir, append(flags(phase), "--shard", strconv.Itoa(shard), "--level", "ERROR")...)
			if err := cmd.Run(); err != nil {
				c.Fatalf("%s, %v: %v\n%s", c.name, cmd.Args, err, cmd.Stderr)
			}
		}
	}
	return flags(spec.FinishPhase)
}

func (c *checker) phases() []string {
	cmd := c.binary.command(c.T, c.name, c.dir, "--describe")
	must(c.T, cmd.Run())
	var description struct{ Phases []string }
	must(c.T, json.Unmarshal([]byte(fmt.Sprint(cmd.Stdout)), &description))
	return description.Phases
}

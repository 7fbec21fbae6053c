package proof

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/sluice-etl/sluice/internal/testing/shardtest"
)

// runShards runs every round but the last, each shard with settings of its own. It returns the flags of the last.
func (c *checker) runShards(shards, rows int, params []string) []string {
	dir := filepath.Join(c.dir, "out")
	must(c.T, os.RemoveAll(filepath.Join(c.dir, "work")))
	settings := func() []string {
		return append([]string{
			"--threads", pick(c.dice, "1", "3"), "--memory", pick(c.dice, "1KiB", "64KiB", "1GiB"),
			"--row-set-size", strconv.Itoa(pick(c.dice, 2+rows/100, 64, 10_000)),
		}, params...)
	}
	run := shardtest.Run{Shards: shards, Work: "../work", ID: "trial"}
	must(c.T, run.UpToFinish(c.describe(), func(_ string, flags []string) error {
		cmd := c.binary.command(c.T, c.name, dir, slices.Concat(flags, settings(), []string{"--level", "ERROR"})...)
		if err := cmd.Run(); err != nil {
			return fmt.Errorf("%s, %v: %w\n%s", c.name, cmd.Args, err, cmd.Stderr)
		}
		return nil
	}))
	return append(run.Finish(), settings()...)
}

func (c *checker) describe() []byte {
	cmd := c.binary.command(c.T, c.name, c.dir, "--describe")
	must(c.T, cmd.Run())
	return fmt.Append(nil, cmd.Stdout)
}

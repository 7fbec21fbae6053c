package proof

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/sluice-etl/sluice/internal/testing/shardtest"
	"github.com/sluice-etl/sluice/runtime/cli"
	"github.com/sluice-etl/sluice/runtime/report"
)

// TestShardsUnderChaos runs the benchmark's sales jobs in shards that are killed and duplicated at random.
func TestShardsUnderChaos(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	dir, jobs := t.TempDir(), []string{"totals", "customers", "clean", "enrich", "sort"}
	var binary bundle
	for _, job := range jobs {
		files, err := generate(filepath.Join("..", "..", "..", "bench", "jobs", "tuned", job+".yaml"))
		must(t, err)
		binary.add(job+"job", files)
	}
	binary.vet(t, dir)
	binary.build(t, dir)
	writeSales(t, dir)

	for i, job := range jobs {
		t.Run(job, func(t *testing.T) {
			t.Parallel()
			c := &checker{T: t, dice: newDice(i, 2), binary: &binary, name: job + "job", dir: filepath.Join(dir, job), seen: &tally{}}
			for _, data := range []string{"sound", "spoilt"} {
				params := []string{"-p", "data=" + filepath.Join(dir, data), "-p", "out=."}
				must(t, os.MkdirAll(c.dir, 0o777))
				want := c.run(params)
				if tripped := want.Cause != nil && want.Cause.Kind == report.Threshold; tripped != (data == "spoilt") || !strings.Contains(want.files["rejects.csv"], "POSTAL_CODE") {
					t.Fatalf("the %s data ends with %+v, and must have rejects", data, want.Cause)
				}
				for _, shards := range []int{1, 3, 8} {
					got := c.runInChaos(params, shards, fmt.Sprint(data, shards))
					if difference := want.differenceFrom(got); difference != "" || len(got.files) != len(want.files) {
						t.Fatalf("%s data in %d shards left %d files for %d: %s", data, shards, len(got.files), len(want.files), difference)
					}
				}
			}
			if left, _ := filepath.Glob(filepath.Join(c.dir, "work", "*", "*", "*.rows*")); left != nil {
				t.Errorf("rows are left in the work folder: %v", left)
			}
		})
	}
}

// writeSales makes the benchmark's data, and a copy that passes its threshold only by what adds up over several slices.
func writeSales(t *testing.T, dir string) {
	t.Helper()
	sound := filepath.Join(dir, "sound")
	if output, err := exec.CommandContext(t.Context(), "go", "run", "../../../bench/gendata", "-rows", "40000", "-dir", sound, "sales").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	for name, text := range filesIn(t, sound) {
		lines := strings.SplitAfter(text, "\n")
		for i := len(lines) / 4; i < len(lines) && name == "sales.csv"; i += 6 {
			lines[i] = strings.Replace(lines[i], ",paid,", ",lost,", 1)
		}
		writeFile(t, filepath.Join(dir, "spoilt", name), strings.Join(lines, ""))
	}
}

func (c *checker) runInChaos(params []string, shards int, id string) result {
	dir := filepath.Join(c.dir, "out")
	must(c.T, os.RemoveAll(dir))
	must(c.T, os.Mkdir(dir, 0o777))
	params = slices.Concat(params, []string{"--level", "ERROR"})
	run := shardtest.Run{Shards: shards, Work: "../work", ID: id, Order: c.dice.Perm}
	must(c.T, run.UpToFinish(c.describe(), func(_ string, flags []string) error {
		if done := c.persevere(dir, slices.Concat(params, flags)); !done.ProcessState.Success() {
			return fmt.Errorf("%v: %v\n%s", done.Args, done.ProcessState, done.Stderr)
		}
		return nil
	}))
	account := reportOf(c.T, c.persevere(dir, slices.Concat(params, run.Finish())))
	// An attempt that is killed after its twin has looked leaves its staging files to the next run.
	files := filesIn(c.T, dir)
	maps.DeleteFunc(files, func(name, _ string) bool { return strings.HasPrefix(name, ".sluice-") })
	return result{account, files}
}

// persevere makes attempts at one task, some at once and some killed, as a cluster might. It returns one that has
// come to a final exit code.
func (c *checker) persevere(dir string, flags []string) *exec.Cmd {
	const mostRounds = 20
	for range mostRounds {
		var attempts []*exec.Cmd
		for range pick(c.dice, 1, 1, 2) {
			cmd := c.binary.command(c.T, c.name, dir, flags...)
			must(c.T, cmd.Start())
			attempts = append(attempts, cmd)
			if signal := pick[os.Signal](c.dice, nil, nil, os.Kill, syscall.SIGTERM); signal != nil {
				time.AfterFunc(time.Duration(c.dice.IntN(20_000))*time.Microsecond, func() { _ = cmd.Process.Signal(signal) })
			}
		}
		var final *exec.Cmd
		for _, cmd := range attempts {
			_ = cmd.Wait() // the exit code is judged
			switch code := cmd.ProcessState.ExitCode(); {
			case code == cli.ExitRetry || !cmd.ProcessState.Exited():
			case final != nil && code != final.ProcessState.ExitCode():
				c.Fatalf("%v ended with both %d and %v\n%s%s", flags, code, final.ProcessState, cmd.Stderr, final.Stderr)
			default:
				final = cmd
			}
		}
		if final != nil {
			return final
		}
	}
	c.Fatalf("%v: no attempt came to an end", flags)
	return nil
}

//go:build cluster

package cluster

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestCluster(t *testing.T) {
	c := newCluster(t)
	check(t, os.WriteFile(filepath.Join(c.local, "note.yaml"), []byte(notePipeline), 0o666))
	image := c.image(t, "note", "note.yaml")
	t.Run("job", func(t *testing.T) { testJob(t, c, image) })
	t.Run("first phase fails", func(t *testing.T) { testFirstPhaseFails(t, c, image) })

	succeed(t, c.tool(t, "gendata", "-rows", "2000000", "-dir", "data", "sales"))
	c.upload(t, "data/sales.csv")
	for _, name := range []string{"totals", "customers"} {
		t.Run(name, func(t *testing.T) { testDeletedPod(t, c, name) })
	}
	t.Run("dataset", func(t *testing.T) { testDataset(t, c) })
	t.Run("threshold", func(t *testing.T) { testThreshold(t, c) })
}

func benchmarkJob(t *testing.T, name string) string {
	t.Helper()
	path, err := filepath.Abs("../../../../bench/jobs/tuned/" + name + ".yaml")
	check(t, err)
	return path
}

func testDeletedPod(t *testing.T, c *cluster, name string) {
	run := runWithDeletedPod(t, c, name, benchmarkJob(t, name))
	run.want(t, 0, 2, map[string]map[int]int{name + "-split": {0: 4}, name + "-scan": {0: 4, 75: 1}, name + "-merge": {0: 4}, name + "-finish": {0: 1}})
	c.wantSameFiles(t, name, name+".csv", "rejects.csv")
}

// testDataset has each pod write its own part files.
func testDataset(t *testing.T, c *cluster) {
	job, err := os.ReadFile(benchmarkJob(t, "clean"))
	check(t, err)
	job = bytes.Replace(job, []byte("${out}/clean.csv"), []byte("${out}/parts\n      partition_by: []\n      part_size: 96MiB"), 1)
	check(t, os.WriteFile(filepath.Join(c.local, "clean.yaml"), job, 0o666))
	run := runWithDeletedPod(t, c, "clean", "clean.yaml")
	run.want(t, 0, 2, map[string]map[int]int{"clean-split": {0: 4}, "clean-scan": {0: 4, 75: 1}, "clean-finish": {0: 1}})
	c.wantSameFiles(t, "clean/parts", "part-00000-000.csv", "part-00001-000.csv", "part-00002-000.csv", "part-00003-000.csv")
}

// runWithDeletedPod runs a job once here, and once in shards of which one is interrupted.
func runWithDeletedPod(t *testing.T, c *cluster, name, definition string) *shardedRun {
	t.Helper()
	params := "--parameters=out=" + name
	succeed(t, c.tool(t, "sluice", "run", definition, params))

	// On a fiftieth of a core, a scan lasts long enough to be interrupted.
	manifests := c.deploy(t, definition, c.image(t, name, definition), params, "--shards=4", "--parallelism=2", "--cpu=20m")
	deleted := false
	return c.runInShards(t, name, manifests, func(p pod) {
		if !deleted && p.job() == name+"-scan" && p.Status.Phase == "Running" {
			c.awaitStart(t, p)
			c.kubectl(t, nil, "delete", "pod", p.Metadata.Name, "--wait=false")
			deleted = true
		}
	})
}

func testThreshold(t *testing.T, c *cluster) {
	// Only the last third is bad, so that the count must be carried over from shard to shard.
	succeed(t, c.tool(t, "gendata", "-rows", "200000", "-dir", "bad", "sales"))
	path := filepath.Join(c.local, "bad/sales.csv")
	rows, err := os.ReadFile(path)
	check(t, err)
	tail := rows[len(rows)/3*2:]
	copy(tail, bytes.ReplaceAll(tail, []byte(",paid,"), []byte(",lost,")))
	check(t, os.WriteFile(path, rows, 0o666))
	c.upload(t, "bad/sales.csv")

	definition, params := benchmarkJob(t, "totals"), "--parameters=data=bad,out=failed"
	single := c.tool(t, "sluice", "run", definition, params)
	if output, err := single.CombinedOutput(); single.ProcessState.ExitCode() != 1 {
		t.Fatalf("a single run ended with %v, want exit code 1:\n%s", err, output)
	}
	manifests := c.deploy(t, definition, c.image(t, "totals", definition), params, "--name=bad", "--shards=4", "--parallelism=2", "--cpu=200m")
	run := c.runInShards(t, "bad", manifests, func(pod) {})
	run.want(t, 1, 2, map[string]map[int]int{"bad-split": {0: 4}, "bad-scan": {0: 4}, "bad-merge": {0: 4}, "bad-finish": {1: 1}})
	if !strings.Contains(run.output, "max_percent") {
		t.Errorf("the shell lines do not show why the run failed:\n%s", run.output)
	}
	if reason := c.kubectl(t, nil, "get", "job/bad-finish", "-o", `jsonpath={.status.conditions[?(@.type=="FailureTarget")].reason}`); reason != "PodFailurePolicy" {
		t.Errorf("the Job ended by %q, want PodFailurePolicy", reason)
	}
	c.wantSameFiles(t, "failed", "rejects.csv")
}

// shardedRun is the outcome of the shell lines.
type shardedRun struct {
	history
	code   int
	output string
}

// runInShards follows the instructions at the top of the manifests, and shows each change of a pod to observe.
func (c *cluster) runInShards(t *testing.T, name, manifests string, observe func(pod)) *shardedRun {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	changes := c.watchPods(ctx, t, name)

	var output bytes.Buffer
	sh := exec.CommandContext(ctx, "sh", "-c", `kubectl create -f run.yaml && sed -n 's/^#> //p' run.yaml | sh`)
	sh.Dir, sh.Stdout, sh.Stderr = t.TempDir(), &output, &output
	check(t, os.WriteFile(filepath.Join(sh.Dir, "run.yaml"), []byte(manifests), 0o666))
	check(t, sh.Start())
	go func() {
		_ = sh.Wait()               // the exit code is read below
		time.Sleep(2 * time.Second) // for the last changes to arrive
		cancel()
	}()

	run := &shardedRun{history: history{latest: map[string]pod{}}}
	for p := range changes {
		run.note(p)
		observe(p)
	}
	<-ctx.Done()
	run.code, run.output = sh.ProcessState.ExitCode(), output.String()
	t.Log(run.output)
	return run
}

func (r *shardedRun) want(t *testing.T, code, atOnce int, exits map[string]map[int]int) {
	t.Helper()
	if r.code != code {
		t.Errorf("the shell lines exited %d, want %d", r.code, code)
	}
	if diff := cmp.Diff(exits, r.exits()); diff != "" {
		t.Errorf("the pods of each Job, by exit code (-want +got):\n%s", diff)
	}
	if r.mostAtOnce != atOnce {
		t.Errorf("up to %d pods ran at a time, want %d", r.mostAtOnce, atOnce)
	}
}

// awaitStart returns once a pod has logged something, by when it also handles signals.
func (c *cluster) awaitStart(t *testing.T, p pod) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); c.kubectl(t, nil, "logs", p.Metadata.Name) == ""; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%s has logged nothing", p.Metadata.Name)
		}
	}
}

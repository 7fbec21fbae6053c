//go:build cluster

package cluster

import (
	"strings"
	"testing"
)

const notePipeline = `
version: 1
pipeline: note
params:
  text:
  token: {secret: true, env: TOKEN}
steps:
  - name: one
    rows: {fields: {text: string}, values: [["${text}"]]}
  - name: result
    write_csv: {path: note/note.csv}
`

// testJob runs a Job and a CronJob, with a secret, and with text that YAML, a shell or the kubelet might act on.
func testJob(t *testing.T, c *cluster, image string) {
	const text = "text=$(TOKEN) $$ \"é\": 'b' # c\n---"
	succeed(t, c.tool(t, "sluice", "run", "note.yaml", "-p", text, "-p", "token=local"))

	job := c.deploy(t, "note.yaml", image, "-p", text, "--cpu", "200m")
	c.kubectl(t, strings.NewReader(job), "create", "-f", "-")
	c.kubectl(t, nil, "wait", "--for=condition=Failed", "--timeout=2m", "job/note")
	if log := c.kubectl(t, nil, "logs", "job/note"); !strings.Contains(log, "set the variable TOKEN") {
		t.Errorf("without its Secret, the Job does not name the variable:\n%s", log)
	}

	c.kubectl(t, nil, "create", "secret", "generic", "note", "--from-literal=TOKEN=remote")
	c.kubectl(t, strings.NewReader(job), "replace", "--force", "-f", "-")
	c.kubectl(t, nil, "wait", "--for=condition=Complete", "--timeout=2m", "job/note")
	c.wantSameFiles(t, "note", "note.csv")

	succeed(t, c.tool(t, "sluice", "run", "note.yaml", "-p", "text=later", "-p", "token=local"))
	cronJob := c.deploy(t, "note.yaml", image, "-p", "text=later", "--cpu", "200m", "--schedule", "0 0 29 feb *", "--timezone", "Europe/Paris")
	c.kubectl(t, strings.NewReader(cronJob), "create", "-f", "-")
	c.kubectl(t, nil, "create", "job", "now", "--from=cronjob/note")
	c.kubectl(t, nil, "wait", "--for=condition=Complete", "--timeout=2m", "job/now")
	c.wantSameFiles(t, "note", "note.csv")
}

// testFirstPhaseFails leaves out the Secret. No later phase may then get a pod.
func testFirstPhaseFails(t *testing.T, c *cluster, image string) {
	manifests := c.deploy(t, "note.yaml", image, "-p", "text=a", "--name=refused", "--shards=2", "--parallelism=1", "--cpu=200m")
	run := c.runInShards(t, "refused", manifests, func(pod) {})
	run.want(t, 1, 1, map[string]map[int]int{"refused-split": {9: 1}})
	if !strings.Contains(run.output, "set the variable TOKEN") {
		t.Errorf("the shell lines do not name the variable:\n%s", run.output)
	}
}

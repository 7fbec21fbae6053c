//go:build cluster

package cluster

import (
	"context"
	"encoding/json"
	"os/exec"
	"testing"
)

// pod is the part of a Pod that the tests read.
type pod struct {
	Metadata struct {
		Name   string
		Labels map[string]string
	}
	Status struct {
		Phase             string
		ContainerStatuses []struct {
			State struct{ Terminated *struct{ ExitCode int } }
		}
	}
}

func (p pod) job() string { return p.Metadata.Labels["job-name"] }

// watchPods reports every change of a deployment's pods, also of those that are then deleted, until ctx ends.
func (c *cluster) watchPods(ctx context.Context, t *testing.T, name string) <-chan pod {
	t.Helper()
	watch := exec.CommandContext(ctx, "kubectl", "-n", c.namespace, "get", "pods", "--watch", "-o", "json", "-l", "app.kubernetes.io/name="+name)
	stdout, err := watch.StdoutPipe()
	check(t, err)
	check(t, watch.Start())
	changes := make(chan pod)
	go func() {
		defer close(changes)
		defer watch.Wait() //nolint:errcheck // it ends by being killed
		for decoder := json.NewDecoder(stdout); ; {
			var p pod
			if decoder.Decode(&p) != nil {
				return
			}
			select {
			case changes <- p:
			case <-ctx.Done():
			}
		}
	}()
	return changes
}

// history is what became of the pods of a run.
type history struct {
	latest map[string]pod
	// mostAtOnce is the most pods, of any phase, that had been created and had not ended.
	mostAtOnce int
}

func (h *history) note(changed pod) {
	h.latest[changed.Metadata.Name] = changed
	alive := 0
	for _, p := range h.latest {
		if p.Status.Phase == "Pending" || p.Status.Phase == "Running" {
			alive++
		}
	}
	h.mostAtOnce = max(h.mostAtOnce, alive)
}

// exits counts the pods of each Job by exit code, with -1 for none.
func (h *history) exits() map[string]map[int]int {
	exits := map[string]map[int]int{}
	for _, p := range h.latest {
		code := -1
		if statuses := p.Status.ContainerStatuses; len(statuses) > 0 && statuses[0].State.Terminated != nil {
			code = statuses[0].State.Terminated.ExitCode
		}
		if exits[p.job()] == nil {
			exits[p.job()] = map[int]int{}
		}
		exits[p.job()][code]++
	}
	return exits
}

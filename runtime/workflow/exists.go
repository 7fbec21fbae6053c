package workflow

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/sluice-etl/sluice/runtime/logs"
	"github.com/sluice-etl/sluice/runtime/spec"
)

const defaultPoll = time.Second

type existsTask struct{ spec.FileExists }

// FileExists returns the task of a file_exists action.
func FileExists(options spec.FileExists) Task { return existsTask{options} }

type patience struct{ wait, poll, stable time.Duration }

func (t existsTask) patience(a *Attempt, given func(template string) string) (p patience, err error) {
	var errs [3]error
	p.wait, errs[0] = a.duration("wait", given(t.Wait))
	p.poll, errs[1] = a.duration("poll", given(t.Poll))
	p.stable, errs[2] = a.duration("stable", given(t.Stable))
	p.poll = cmp.Or(p.poll, defaultPoll)
	return p, errors.Join(errs[:]...)
}

func (t existsTask) rehearse(h *rehearsal) error {
	_, err := t.patience(h.Attempt, h.known)
	return errors.Join(err, local(h.Expand(h.known(t.Path))))
}

func (t existsTask) Do(a *Attempt) error {
	p, err := t.patience(a, always)
	if err != nil {
		return err
	}
	path, deadline := a.Expand(t.Path), time.Now().Add(p.wait)
	for first := true; ; first = false {
		seen, err := look(path)
		if err != nil {
			return err
		}
		whyNot := "there is no file " + path
		if len(seen) > 0 {
			if still, err := isStill(a, path, seen, p.stable); still || err != nil {
				return cmp.Or(err, a.answer(true, ""))
			}
			whyNot = path + " is still being written"
		}
		left := time.Until(deadline)
		if left <= 0 {
			if p.wait > 0 {
				whyNot += fmt.Sprintf(", after waiting %s", p.wait)
			}
			return a.answer(false, whyNot)
		}
		if first {
			a.Logf(logs.Basic, "waiting up to %s for %s", p.wait, path)
		}
		if err := a.Sleep(min(p.poll, left)); err != nil {
			return err
		}
	}
}

// sighting is how a file looked at one moment.
type sighting struct {
	path           string
	size, modified int64
}

func look(pattern string) (seen []sighting, err error) {
	paths, err := find(pattern)
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			seen = append(seen, sighting{path, info.Size(), info.ModTime().UnixNano()})
		}
	}
	return seen, err
}

func isStill(a *Attempt, path string, before []sighting, stable time.Duration) (bool, error) {
	if stable == 0 {
		return true, nil
	}
	if err := a.Sleep(stable); err != nil {
		return false, err
	}
	after, err := look(path)
	return slices.Equal(before, after), err
}

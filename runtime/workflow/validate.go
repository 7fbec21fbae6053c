package workflow

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sluice-etl/sluice/runtime/spec"
)

// maxRetries keeps a typing mistake from retrying all week.
const maxRetries = 1000

// pendingParams is the set of a callee's parameters whose values are not known until its caller has run for a while.
type pendingParams map[string]bool

// without drops the parameters in the set, and adds to it those whose defaults depend on them.
func (pending pendingParams) without(params []spec.Param) []spec.Param {
	return slices.DeleteFunc(slices.Clone(params), func(p spec.Param) bool {
		for piece := range spec.Pieces(p.Default) {
			if piece.IsName && pending[piece.Text] {
				pending[p.Name] = true
			}
		}
		return pending[p.Name]
	})
}

// validator is a task that can check its settings before the run starts.
type validator interface{ validate(*Attempt) error }

// validate checks every setting, and every parameter of a callee, whose value is already known.
func (r *run) validate() error {
	var problems []error
	for i := range r.Actions {
		action := &r.Actions[i]
		if !r.reachable[action.Name] {
			continue
		}
		a := &Attempt{Context: r.context, run: r, action: action, validating: true}
		_, err := a.limits()
		if task, ok := action.Task.(validator); ok && err == nil {
			err = task.validate(a)
		}
		if err != nil {
			problems = append(problems, fmt.Errorf("action %s: %w", action.Name, err))
		}
	}
	return errors.Join(problems...)
}

// known returns a template, or "" if the run has not started and some of the template's values are not known yet.
func (a *Attempt) known(template string) string {
	for piece := range spec.Pieces(template) {
		name := piece.Text
		if !a.validating || !piece.IsName || name == "PROJECT_HOME" || strings.HasPrefix(name, "run.") {
			continue
		}
		isParam := slices.ContainsFunc(a.run.Params, func(p spec.Param) bool { return p.Name == name })
		if !isParam || a.run.pending[name] {
			return ""
		}
	}
	return template
}

// limits holds an action's time-out and retries. Zero stands for none.
type limits struct {
	timeout, delay time.Duration
	retries        int
}

func (a *Attempt) limits() (l limits, err error) {
	var timeoutErr, delayErr error
	l.timeout, timeoutErr = a.duration("timeout", a.action.Timeout)
	l.delay, delayErr = a.duration("retry.delay", a.action.Retry.Delay)
	if template := a.known(a.action.Retry.Times); template != "" {
		text := a.Expand(template)
		l.retries, err = strconv.Atoi(text)
		if err != nil || l.retries < 0 || l.retries > maxRetries {
			err = fmt.Errorf("retry is %q, from %s; give a whole number from 0 to %d", text, template, maxRetries)
		}
	}
	return l, errors.Join(timeoutErr, delayErr, err)
}

func (a *Attempt) duration(setting, template string) (time.Duration, error) {
	if a.known(template) == "" {
		return 0, nil
	}
	text := a.Expand(template)
	d, err := time.ParseDuration(text)
	if err != nil || d < 0 {
		return 0, fmt.Errorf("%s is %q, from %s; give a time with its unit, such as 90s, 15m or 1h30m",
			setting, text, template)
	}
	return d, nil
}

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

// maxRetries keeps a slip of the finger from retrying all week.
const maxRetries = 1000

// names is a set of parameters whose values are not known yet.
type names map[string]bool

// without drops the parameters in the set, and adds to it those whose defaults depend on them.
func (pending names) without(params []spec.Param) []spec.Param {
	return slices.DeleteFunc(slices.Clone(params), func(p spec.Param) bool {
		for piece := range spec.Pieces(p.Default) {
			if piece.IsName && pending[piece.Text] {
				pending[p.Name] = true
			}
		}
		return pending[p.Name]
	})
}

// rehearser is a task that can find fault with its settings before the run starts.
type rehearser interface{ rehearse(*rehearsal) error }

// rehearsal is an action before the run, when only parameters have values.
type rehearsal struct {
	*Attempt
	pending names
}

// preflight checks every setting, and every parameter of a callee, whose value is already known.
func (r *run) preflight(pending names) error {
	var problems []error
	for i := range r.Actions {
		action := &r.Actions[i]
		if !r.reachable[action.Name] {
			continue
		}
		h := &rehearsal{&Attempt{Context: r.context, run: r, action: action}, pending}
		_, err := h.limits(h.known)
		if task, ok := action.Task.(rehearser); ok && err == nil {
			err = task.rehearse(h)
		}
		if err != nil {
			problems = append(problems, fmt.Errorf("action %s: %w", action.Name, err))
		}
	}
	return errors.Join(problems...)
}

func (h *rehearsal) isKnown(template string) bool {
	for piece := range spec.Pieces(template) {
		if !piece.IsName || piece.Text == "PROJECT_HOME" || strings.HasPrefix(piece.Text, "run.") {
			continue
		}
		if h.pending[piece.Text] || !slices.ContainsFunc(h.run.Params, func(p spec.Param) bool { return p.Name == piece.Text }) {
			return false
		}
	}
	return true
}

// known leaves out a setting whose value is not known yet.
func (h *rehearsal) known(template string) string {
	if h.isKnown(template) {
		return template
	}
	return ""
}

func always(template string) string { return template }

// limits holds an action's time-out and retries. Zero stands for none.
type limits struct {
	timeout, delay time.Duration
	retries        int
}

func (a *Attempt) limits(given func(template string) string) (l limits, err error) {
	var timeoutErr, delayErr error
	l.timeout, timeoutErr = a.duration("timeout", given(a.action.Timeout))
	l.delay, delayErr = a.duration("retry.delay", given(a.action.Retry.Delay))
	if template := given(a.action.Retry.Times); template != "" {
		text := a.Expand(template)
		if l.retries, err = strconv.Atoi(text); err != nil || l.retries < 0 || l.retries > maxRetries {
			err = fmt.Errorf("retry is %q, from %s; give a whole number from 0 to %d", text, template, maxRetries)
		}
	}
	return l, errors.Join(timeoutErr, delayErr, err)
}

func (a *Attempt) duration(setting, template string) (time.Duration, error) {
	if template == "" {
		return 0, nil
	}
	text := a.Expand(template)
	d, err := time.ParseDuration(text)
	if err != nil || d < 0 {
		return 0, fmt.Errorf("%s is %q, from %s; give a time with its unit, such as 90s, 15m or 1h30m", setting, text, template)
	}
	return d, nil
}

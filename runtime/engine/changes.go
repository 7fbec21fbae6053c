package engine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/runtime/logs"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/storage"
)

// applyChanges makes all the changes that the run has earned or, as far as that is possible, none.
func (p *Publisher) applyChanges() {
	earned := slices.DeleteFunc(slices.Clone(p.changes), func(c *change) bool { return !p.Publishes(c.step) })
	// Removals wait for the new files. What cannot be undone waits for what can, and results wait for rejects.
	slices.SortStableFunc(earned, func(a, b *change) int {
		return cmp.Or(
			trueLast(a.removal, b.removal),
			trueLast(!a.Reversible(), !b.Reversible()),
			trueLast(!p.isRejectSink(a.step), !p.isRejectSink(b.step)))
	})
	for i, c := range earned {
		err := c.Apply(i == len(earned)-1)
		c.applied = err == nil
		if err != nil && !errors.Is(err, ErrNeedless) {
			p.failToApply(c, err, earned[:i])
			return
		}
	}
}

func trueLast(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}

func (p *Publisher) failToApply(failed *change, err error, earlier []*change) {
	cause := p.outcome.causeOf(failed.step, err, report.System)
	unsure := errors.Is(err, storage.ErrUnsure)
	if unsure && cause.Kind == report.Interrupted { // its message names no output
		cause.Message += "; " + p.outcome.log.Mask(err.Error())
	}
	p.committed = p.committed || unsure && !p.isRejectSink(failed.step)

	// Results that cannot be taken back keep their rejects.
	keepRejects := p.committed || slices.ContainsFunc(earlier, func(c *change) bool {
		return c.applied && !c.Reversible() && !p.isRejectSink(c.step)
	})
	for _, c := range slices.Backward(earlier) {
		if !c.applied || !c.Reversible() || keepRejects && p.isRejectSink(c.step) {
			continue
		}
		if err := c.Undo(); err != nil {
			p.outcome.Warnf(c.step, "cannot put back %s: %v", c.Describe().Path, err)
			continue
		}
		c.applied = false
	}

	p.tellVisible(cause)
	p.outcome.End(fatal(cause))
}

// tellVisible adds to a cause what the run can no longer take back.
func (p *Publisher) tellVisible(cause *report.Cause) {
	message := p.describeVisible(func(c *change) string { return c.Describe().Path })
	public := p.describeVisible(func(c *change) string {
		return cmp.Or(p.outcome.wording(c.step), c.Describe().Path)
	})
	if message != "" {
		cause.Message += "; " + message
		cause.Public = cmp.Or(cause.Public, cause.Kind.Words()) + "; " + public
	}
}

func (p *Publisher) describeVisible(name func(*change) string) string {
	var published, removed, lists []string
	for _, step := range p.loading[:p.loaded] {
		published = append(published, fmt.Sprintf("the table of %q", p.outcome.Step(step).Name))
	}
	for _, c := range p.changes {
		if c.applied && c.removal {
			removed = append(removed, name(c))
		} else if c.applied {
			published = append(published, name(c))
		}
	}
	if published != nil {
		lists = append(lists, "already published: "+report.Some(slices.Compact(published)))
	}
	if removed != nil {
		lists = append(lists, "already removed: "+report.Some(slices.Compact(removed)))
	}
	if lists == nil && !p.committed {
		return "every file is as it was"
	}
	return p.outcome.log.Mask(strings.Join(lists, "; "))
}

// listChanges notes for the report what has become visible, rejects first.
func (p *Publisher) listChanges() {
	slices.SortStableFunc(p.changes, func(a, b *change) int {
		return trueLast(!p.isRejectSink(a.step), !p.isRejectSink(b.step))
	})
	for _, c := range p.changes {
		if !c.applied {
			continue
		}
		var published, removed []report.File
		switch bundle, many := c.Change.(Bundle); {
		case many:
			published, removed = bundle.Files()
		case c.removal:
			removed = append(removed, c.Describe())
		default:
			published = append(published, c.Describe())
		}
		for _, file := range published {
			p.published = append(p.published, p.label(c.step, file))
			p.outcome.Logf(logs.Detailed, c.step, "published %s", p.outcome.log.Mask(file.Path))
		}
		for _, file := range removed {
			p.removed = append(p.removed, p.label(c.step, file))
			p.outcome.Logf(logs.Basic, c.step, "removed the stale file %s", p.outcome.log.Mask(file.Path))
		}
		p.committed = p.committed || !p.isRejectSink(c.step)
	}
}

// label adds to a file what the report says of its step.
func (p *Publisher) label(step int, file report.File) report.File {
	file.Step, file.Pattern = p.outcome.Step(step).Name, p.outcome.wording(step)
	file.Rejects = p.isRejectSink(step)
	if masked := p.outcome.log.Mask(file.Path); masked != file.Path {
		file.Path, file.Unmasked = masked, file.Path
	}
	return file
}

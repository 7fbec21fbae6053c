package engine

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/sluice-etl/sluice/runtime/logs"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/storage"
)

type unchecked string

func (u unchecked) Error() string { return string(u) }

// Uncheckedf returns the error by which a check says what it could not look at, and why. That is no problem.
func Uncheckedf(format string, args ...any) error { return unchecked(fmt.Sprintf(format, args...)) }

// Preflight gathers the findings of a pipeline, or those of a workflow and all that it calls. One goroutine uses it.
type Preflight struct {
	// Action is the path of the action whose turn it is, as in a/b.
	Action string
	// Visit, if set, takes the place of all checks. It is shown each pipeline's run, and whether all the parameters of
	// that are known.
	Visit func(run *Run, known bool)

	log       *logs.Logger
	started   time.Time
	problems  []report.Cause
	unchecked []string
	said      map[string]bool
	products  []Product
	expected  map[Product]bool
	// failures holds the errors that [Preflight.Remember] keeps.
	failures map[string]error
}

// NewPreflight returns one that logs its findings as they come.
func NewPreflight(log *logs.Logger) *Preflight {
	return &Preflight{
		log: log, started: time.Now(),
		said: map[string]bool{}, expected: map[Product]bool{}, failures: map[string]error{},
	}
}

// Note takes in what a check has returned. Explain gives the cause for which a run would fail on an error.
func (p *Preflight) Note(subject string, err error, explain func(error) *report.Cause) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok && isJoined(err, joined.Unwrap()) {
		for _, each := range joined.Unwrap() {
			p.Note(subject, each, explain)
		}
		return
	}
	if err == nil {
		return
	}
	subject = strings.Trim(p.Action+"/"+subject, "/")
	line := p.log.Mask(about(subject, err.Error()))
	if p.said[line] { // each row of a for_each may find the same
		return
	}
	p.said[line] = true
	if _, is := errors.AsType[unchecked](err); is {
		p.unchecked = append(p.unchecked, line)
		p.log.Printf(logs.Minimal, subject, "NOT CHECKED: %v", err)
		return
	}
	cause := *explain(err)
	cause.Action = p.Action
	p.problems = append(p.problems, cause)
	p.log.Printf(logs.Error, subject, "%s", cause.Message)
}

// isJoined tells a list of errors from one message that wraps several.
func isJoined(err error, parts []error) bool { return err.Error() == errors.Join(parts...).Error() }

// Remember does some work unless it has failed before under the same key, so that a server which is down is waited
// for only once.
func (p *Preflight) Remember(key string, do func() error) error {
	if p.failures[key] == nil {
		p.failures[key] = do()
	}
	return p.failures[key]
}

// Report returns the findings, as the report of a run that has failed if there is a problem.
func (p *Preflight) Report(ctx context.Context) *report.Run {
	if ctx.Err() != nil && !slices.ContainsFunc(p.problems, isInterruption) {
		p.Action = ""
		outcome := &Outcome{context: ctx, log: p.log}
		p.Note("preflight", ctx.Err(), func(error) *report.Cause { return outcome.interruption() })
	}
	finished := time.Now()
	account := &report.Run{
		Status: report.Success, Files: []report.File{}, Problems: p.problems, Unchecked: p.unchecked,
		Started: p.started.UTC(), Finished: finished.UTC(), Seconds: finished.Sub(p.started).Seconds(),
	}
	if p.problems != nil {
		wrongUsage := slices.IndexFunc(p.problems, func(c report.Cause) bool { return c.Kind == report.BadUsage })
		account.Status, account.Cause = report.Failed, &p.problems[max(wrongUsage, 0)]
	}
	return account
}

func isInterruption(c report.Cause) bool { return c.Kind == report.Interrupted }

// Product is what an action would make or change, so that a later one cannot be judged by how things stand now.
type Product struct {
	// Action is filled in by [Preflight.Expect].
	Action string
	// File is a path, in which a star stands for any text.
	File string
	// Database is the address of one. Table is the name of a table there, like File; SQL is a statement that may make
	// or change any table that it names.
	Database, Table, SQL string
	// AnyFile and AnyTable say that whatever is missing may be there afterwards.
	AnyFile, AnyTable bool
}

// Expect notes what the action whose turn it is would make.
func (p *Preflight) Expect(product Product) {
	product.Action = p.Action
	if product.File == "*" || strings.HasPrefix(product.File, "*/") { // it may be anywhere
		product.AnyFile = true
	}
	if product.File != "" {
		product.File = WholePath(product.File)
	}
	if !p.expected[product] {
		p.products, p.expected[product] = append(p.products, product), true
	}
}

// WholePath spells a path as a [Product] is kept: absolute and clean, with slashes.
func WholePath(path string) string {
	if whole, err := filepath.Abs(path); err == nil && !storage.Remote(path) {
		path = filepath.ToSlash(whole)
	}
	return strings.TrimSuffix(storage.Clean(path), "/")
}

// Awaits returns the [Uncheckedf] for something that an earlier action has a hand in, or nil if none has.
func (p *Preflight) Awaits(what string, concerns func(Product) bool) error {
	if i := slices.IndexFunc(p.products, concerns); i >= 0 {
		return Uncheckedf("%s, which depends on action %s", what, p.products[i].Action)
	}
	return nil
}

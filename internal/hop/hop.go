// Package hop converts the pipelines, workflows, unit tests and environments of Apache Hop to Sluice's.
//
// What Hop does in its own way is written out in the result. What cannot be is a finding, and nothing is dropped
// without one.
package hop

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/sluice-etl/sluice/compiler"
	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/internal/hop/project"
	"github.com/sluice-etl/sluice/internal/hop/tree"
	"github.com/sluice-etl/sluice/internal/lists"
)

// File is a file of the result.
type File struct {
	// Source is what it was made from, and Kind says what that is, such as pipeline.
	Source, Kind string
	Path         string
	Text         []byte
}

// Result is a converted folder.
type Result struct {
	Files    []File
	Findings project.Findings
}

// Import converts the files in a folder, for the same places in another. A folder within that has a project-config.json
// is a project of its own. Nothing is written yet.
func Import(dir, out string) (*Result, error) {
	result := &Result{}
	if err := result.importProject(dir, out); err != nil {
		return nil, err
	}
	if len(result.Files)+len(result.Findings) == 0 {
		return nil, fmt.Errorf("%s has no .hpl or .hwf file", dir)
	}
	return result, nil
}

func (r *Result) importProject(home, out string) error {
	var definitions, configs []string
	err := filepath.WalkDir(home+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		path = filepath.Clean(path)
		switch {
		case err != nil && path == filepath.Clean(home):
			return err
		case err != nil:
			r.Findings.Fail(err)
		case entry.IsDir() && path != filepath.Clean(home):
			if strings.HasPrefix(entry.Name(), ".") {
				return fs.SkipDir
			}
			if _, err := os.Stat(filepath.Join(path, project.ConfigFile)); err == nil {
				return cmp.Or(r.importProject(path, moved(path, home, out)), fs.SkipDir)
			}
		case rootElements[strings.ToLower(filepath.Ext(path))] != "":
			definitions = append(definitions, path)
		case filepath.Ext(path) == ".json":
			configs = append(configs, path)
		}
		return nil
	})
	if err != nil || len(definitions) == 0 {
		return err
	}

	// A workflow may find that a variable needs another name, which the pipelines that set it must then use too.
	// Likewise, a variable may turn out to be a password only after a file that gives it a value has been converted.
	var reassigned, secrets []string
	for {
		var attempt Result
		p := project.Open(home, configs, &attempt.Findings)
		p.Reassigned = slices.Clone(reassigned)
		if secrets != nil {
			p.Secrets = slices.Clone(secrets)
		}
		newImporter(p, out, definitions, &attempt).run()
		if len(p.Reassigned) == len(reassigned) && len(p.Secrets) == len(secrets) {
			r.Files, r.Findings = append(r.Files, attempt.Files...), append(r.Findings, attempt.Findings...)
			return nil
		}
		reassigned, secrets = p.Reassigned, p.Secrets
	}
}

// moved returns the place in one folder that a path has in another.
func moved(path, from, to string) string {
	inside, _ := filepath.Rel(from, path) // the path was found by walking the folder
	return filepath.Join(to, inside)
}

// Write writes the files. Unless overwrite is set, one that exists with other contents stays, and is an error.
func (r *Result) Write(overwrite bool) {
	r.Files = slices.DeleteFunc(r.Files, func(f File) bool {
		old, err := os.ReadFile(f.Path)
		if err == nil && !overwrite && !bytes.Equal(old, f.Text) {
			err = tree.Errorf(tree.Place{File: f.Path},
				"the file is there already, with other contents, and is left as it is; --force replaces it")
		} else if err = os.MkdirAll(filepath.Dir(f.Path), 0o777); err == nil {
			err = os.WriteFile(f.Path, f.Text, 0o666)
		}
		if err != nil {
			r.Findings.Fail(err)
		}
		return err != nil
	})
}

// Check compiles the written definitions, so that a conversion which does not compile is never reported as done.
func (r *Result) Check() {
	for _, f := range r.Files {
		if f.Kind != "pipeline" && f.Kind != "workflow" || r.isRefused(f.Source) {
			continue
		}
		var diags diag.List
		compiler.Compile(f.Path, compiler.Options{}, &diags)
		for _, d := range diags.All() {
			if d.Severity == diag.Error && d.Pos.Source != nil &&
				filepath.Base(d.Pos.Source.Name) == filepath.Base(f.Path) {
				r.Findings.Addf(project.Unsupported, tree.Place{File: f.Path, Line: d.Pos.Line}, "",
					"sluice check refuses this: %s", d.Message)
			}
		}
	}
}

func (r *Result) isRefused(source string) bool {
	return slices.ContainsFunc(r.Findings,
		func(f project.Finding) bool { return f.Severity >= project.Unsupported && f.Place.File == source })
}

// Failed reports whether a file could not be read or written.
func (r *Result) Failed() bool {
	return slices.ContainsFunc(r.Findings, func(f project.Finding) bool { return f.Severity == project.Failed })
}

var headings = map[project.Severity]string{
	project.Differs:     "Behaves differently",
	project.Mistake:     "Bugs found",
	project.Unsupported: "Unsupported (sluice check refuses these until they are dealt with)",
}

// WriteErrors writes the files that could not be read or written, one to a line.
func (r *Result) WriteErrors(out io.Writer) {
	for _, f := range r.findings(project.Failed) {
		fmt.Fprintf(out, "%s: error: %s\n", cmp.Or(f.Place.String(), "sluice"), oneLine(f.Text))
	}
}

// WriteReport writes the tables of what was converted, what differs, and what is unsupported.
func (r *Result) WriteReport(out io.Writer) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "Converted")
	for _, f := range r.Files {
		fmt.Fprintf(table, "  %s\t%s\t%s\n", f.Kind, f.Source, f.Path)
	}
	for _, severity := range []project.Severity{project.Differs, project.Mistake, project.Unsupported} {
		for i, f := range r.findings(severity) {
			if i == 0 {
				fmt.Fprintf(table, "\n%s\n", headings[severity])
			}
			fmt.Fprintf(table, "  %s\t%s\t%s\n", f.Place, oneLine(f.Subject), oneLine(f.Text))
		}
	}
	fmt.Fprintln(table, "\nEverywhere, times are in UTC unless timezone is set, "+
		"and a value or a line that does not fit its fields is an error.")
	count := func(severity project.Severity) int { return len(r.findings(severity)) }
	fmt.Fprintf(table, "Files written: %d. Differences: %d. Bugs found: %d. Unsupported: %d. Errors: %d.\n",
		len(r.Files), count(project.Differs), count(project.Mistake), count(project.Unsupported), count(project.Failed))
	return table.Flush()
}

func (r *Result) findings(severity project.Severity) project.Findings {
	found := lists.Filter(r.Findings, func(f project.Finding) bool { return f.Severity == severity })
	slices.SortStableFunc(found, func(a, b project.Finding) int {
		return cmp.Or(cmp.Compare(a.Place.File, b.Place.File), cmp.Compare(a.Place.Line, b.Place.Line))
	})
	return found
}

func oneLine(text string) string {
	return strings.Map(func(r rune) rune {
		if r < ' ' {
			return ' '
		}
		return r
	}, text)
}

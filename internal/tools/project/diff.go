package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/sluice-etl/sluice/compiler"
	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/internal/interrupt"
	"github.com/sluice-etl/sluice/internal/tools/gitrev"
	"github.com/sluice-etl/sluice/internal/tools/review"
	"github.com/sluice-etl/sluice/runtime/cli/environment"
)

// ErrMistakes says that a file does not compile, and that its diagnostics have been written.
var ErrMistakes = errors.New("a file has mistakes")

// Diff compares two definitions, two environment files or two whole projects. It writes the errors of files that do not
// compile to mistakes, and leaves warnings to [Check]. With [ErrMistakes], the report covers the other files.
func Diff(ctx context.Context, old, current Side, mistakes io.Writer) (review.Report, error) {
	for _, side := range []*Side{&old, &current} {
		remove, err := side.open(ctx)
		if err != nil {
			return review.Report{}, err
		}
		defer remove()
	}
	wholeProjects := areProjects(old.onDisk, current.onDisk)
	var versions [2]*version
	for i, side := range []*Side{&old, &current} {
		paths, err := side.files(wholeProjects)
		if err != nil {
			return review.Report{}, err
		}
		versions[i] = readVersion(side, paths, mistakes)
	}
	before, after := versions[0], versions[1]
	outlineEnvironments(before, after)
	var err error
	if before.broken || after.broken {
		err = ErrMistakes
	}
	switch {
	case len(before.files)+len(after.files) == 0:
		return review.Report{}, fmt.Errorf("there is no pipeline or workflow in %s or in %s", old, current)
	case wholeProjects:
		return review.CompareProjects(before.outlines(), after.outlines()), err
	case err != nil:
		return review.Report{}, err
	}
	return review.CompareFiles(before.files[0].File, after.files[0].File), nil
}

// areProjects reports whether two paths stand for projects. A folder may also be one definition, as a CUE package.
func areProjects(old, current string) bool {
	switch {
	case old == "" || current == "":
		return true
	case IsFolder(old) && IsFolder(current):
		return !isOnlyPackage(old) || !isOnlyPackage(current)
	}
	isProject := func(path string) bool { return IsFolder(path) && !holds(path, hasPackageClause) }
	return isProject(old) || isProject(current)
}

// isOnlyPackage reports whether a folder is one definition in CUE, with no other file that a diff would compare.
func isOnlyPackage(folder string) bool {
	folder = filepath.Clean(folder)
	found, _ := compared.in(folder) // the search for a project's files reports the error
	if len(found) == 0 {
		return holds(folder, hasPackageClause)
	}
	return len(found) == 1 && (found[0] == folder || filepath.Dir(found[0]) == folder && hasPackageClause(found[0]))
}

var packageClause = regexp.MustCompile(lineStart + `package `)

func hasPackageClause(path string) bool {
	if filepath.Ext(path) != ".cue" {
		return false
	}
	text, _ := os.ReadFile(path) // what cannot be read has none
	return packageClause.Match(text)
}

// files returns the paths on disk of what is to be compared.
func (s *Side) files(wholeProject bool) ([]string, error) {
	switch {
	case !wholeProject:
		return []string{s.onDisk}, nil
	case s.onDisk == "":
		return nil, nil
	case IsFile(s.onDisk):
		return nil, fmt.Errorf("%s is a file, and the other side is a project; give two files or two folders", s)
	case !IsFolder(s.onDisk):
		return nil, fmt.Errorf("there is no folder or git revision %s", s)
	}
	return compared.in(filepath.Clean(s.onDisk))
}

// version is what has been read of one side.
type version struct {
	files    []*file
	declared declarations
	broken   bool
}

// file is a definition, a project's file or an environment file.
type file struct {
	review.File
	onDisk string
	params compiler.Params
	// environment is set for an environment file, whose outline is made once both sides are known.
	environment *environment.File
	diags       diag.List
}

// mostAtOnce bounds the files that are compiled at the same time, since evaluating CUE may take much memory.
const mostAtOnce = 4

func readVersion(side *Side, paths []string, mistakes io.Writer) *version {
	v := &version{declared: declarations{}}
	var group errgroup.Group
	group.SetLimit(min(runtime.GOMAXPROCS(0), mostAtOnce))
	for _, path := range paths {
		f := &file{onDisk: path}
		v.files = append(v.files, f)
		group.Go(func() error { f.read(); return nil })
	}
	_ = group.Wait() // mistakes are in each file's diagnostics

	var diags diag.List
	for _, f := range v.files {
		relative, _ := filepath.Rel(side.onDisk, f.onDisk) // it was found there
		f.Path, v.declared[absolute(f.onDisk)] = filepath.ToSlash(relative), f.params
		if f.diags.HasErrors() {
			f.Broken, v.broken = true, true
			diags.Merge(&f.diags)
		}
	}
	side.writeErrors(mistakes, &diags)
	return v
}

func (f *file) read() {
	switch {
	case isEnvironment(f.onDisk):
		f.Kind, f.environment = "environment", compiler.ReadEnvironment(f.onDisk, &f.diags)
	case compiler.IsProjectFile(f.onDisk):
		f.File, f.params = compiler.OutlineProject(f.onDisk, &f.diags)
	default:
		f.File, f.params = compiler.Outline(f.onDisk, &f.diags)
	}
}

// outlines returns the files as a project's report needs them. A callee that is among them is left out of its callers'
// outlines, so that each change is listed once.
func (v *version) outlines() (outlines []review.File) {
	resolved := map[string]string{}
	resolve := func(source string) string {
		if resolved[source] == "" {
			target, _ := filepath.EvalSymlinks(source) // it has just been read
			resolved[source] = absolute(target)
		}
		return resolved[source]
	}
	pathOf := map[string]string{}
	for _, f := range v.files {
		if len(f.Elements) > 0 && f.Elements[0].Source != "" {
			pathOf[resolve(f.Elements[0].Source)] = f.Path
		}
	}
	for _, f := range v.files {
		outline := f.File
		outline.Elements = nil
		for _, element := range f.Elements {
			switch callee := pathOf[resolve(element.Source)]; {
			case element.Source == f.Elements[0].Source || callee == "":
				outline.Elements = append(outline.Elements, element)
			case !slices.Contains(outline.Calls, callee):
				outline.Calls = append(outline.Calls, callee)
			}
		}
		outlines = append(outlines, outline)
	}
	return outlines
}

// Side is one of the two things that a diff compares: a file or a folder, as it is now or in a git revision.
type Side struct {
	// Revision is empty for what is there now.
	Revision, Path string
	// mayBeAbsent says that the user did not write the path, so that a revision without it is an empty project.
	mayBeAbsent bool

	// onDisk is where it can be read, and empty if it is absent. A revision is copied to the folder exported.
	onDisk, exported string
}

// ParseSide splits REVISION:PATH, unless there is a file of that very name.
func ParseSide(arg string) Side {
	revision, path, ok := strings.Cut(arg, ":")
	if !ok || exists(arg) || filepath.VolumeName(arg) != "" {
		return Side{Path: arg}
	}
	return Side{Revision: revision, Path: path}
}

// IsRange reports whether an argument is two git revisions, as OLD..NEW or OLD...NEW.
func IsRange(arg string) bool {
	from, _, ok := strings.Cut(arg, "..")
	return ok && from != "" && !strings.HasSuffix(from, "/") && !strings.Contains(arg, ":") && !exists(arg)
}

// ParseSides reads the arguments of a diff: the old side and the new, or one range.
func ParseSides(ctx context.Context, args []string) (old, current Side, err error) {
	if len(args) == 1 {
		return parseRange(ctx, args[0])
	}
	old, current = ParseSide(args[0]), ParseSide(args[1])
	oldIsRevision, currentIsRevision := old.isRevisionAlone(ctx), current.isRevisionAlone(ctx)
	switch {
	case oldIsRevision && currentIsRevision:
		old, current = Side{Path: "."}.in(args[0]), Side{Path: "."}.in(args[1])
	case oldIsRevision:
		old = current.in(args[0])
	case currentIsRevision:
		current = old.in(args[1])
	}
	return old, current, nil
}

// parseRange reads OLD..NEW, or OLD...NEW, which starts where the two have parted, as a pull request does.
func parseRange(ctx context.Context, arg string) (old, current Side, err error) {
	from, to, _ := strings.Cut(arg, "..")
	to, fromMergeBase := strings.CutPrefix(to, ".")
	to = cmp.Or(to, "HEAD")
	if fromMergeBase {
		if from, err = gitrev.MergeBase(ctx, from, to); err != nil {
			return old, current, fmt.Errorf("cannot read %s: %w", arg, err)
		}
	}
	return Side{Path: "."}.in(from), Side{Path: "."}.in(to), nil
}

func (s Side) isRevisionAlone(ctx context.Context) bool {
	return s.Revision == "" && !exists(s.Path) && gitrev.Exists(ctx, s.Path)
}

// in returns the same file or folder in another revision.
func (s Side) in(revision string) Side {
	path := s.Path
	if s.Revision == "" {
		if relative, err := filepath.Rel(absolute("."), absolute(path)); err == nil {
			path = relative
		}
		path = "./" + filepath.ToSlash(path)
	}
	return Side{Revision: revision, Path: path, mayBeAbsent: !isYAMLOrCUE(path)}
}

// String returns the side as a user would write it.
func (s Side) String() string {
	if s.Revision == "" {
		return s.Path
	}
	return s.Revision + ":" + s.Path
}

// open makes the side readable, until remove is called.
func (s *Side) open(ctx context.Context) (remove func(), err error) {
	if s.Revision == "" {
		s.onDisk = s.Path
		return func() {}, nil
	}
	if s.exported, remove, err = interrupt.TempDir("", "sluice-diff-"); err != nil {
		return nil, err
	}
	s.onDisk, err = gitrev.Export(ctx, s.Revision, s.Path, s.exported)
	if _, absent := errors.AsType[*gitrev.AbsentError](err); err == nil || absent && s.mayBeAbsent {
		return remove, nil
	}
	remove()
	return nil, fmt.Errorf("cannot read %s: %w", s, err)
}

// writeErrors writes diagnostics, with the paths of a revision as git names them.
func (s *Side) writeErrors(w io.Writer, diags *diag.List) {
	text := diags.Text()
	if s.exported != "" {
		text = strings.ReplaceAll(text, s.exported+string(filepath.Separator), s.Revision+":")
	}
	fmt.Fprint(w, text)
}

func exists(path string) bool { return IsFile(path) || IsFolder(path) }

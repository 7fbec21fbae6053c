package project

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/internal/interrupt"
	"github.com/sluice-etl/sluice/internal/tools/gitrev"
)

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
	if to == "" {
		to = "HEAD"
	}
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

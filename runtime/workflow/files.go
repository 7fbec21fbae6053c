package workflow

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/inputs"
	"github.com/sluice-etl/sluice/runtime/logs"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/storage"
)

// find returns the file or folder at a path or, if there is none, the files that match it as a reader's glob.
func find(pattern string) (paths []string, err error) {
	if err := local(pattern); err != nil {
		return nil, err
	}
	_, err = os.Lstat(pattern)
	switch {
	case err == nil:
		return []string{pattern}, nil
	case strings.ContainsAny(pattern, "*?["):
		files, err := inputs.Find(pattern)
		for _, file := range files {
			paths = append(paths, file.Path)
		}
		return paths, err
	case storage.IsAbsent(err):
		return nil, nil
	}
	return nil, err
}

// local refuses an s3:// path, which the system would take for a folder called "s3:".
func local(paths ...string) error {
	if i := slices.IndexFunc(paths, storage.Remote); i >= 0 {
		if storage.RefuseCredentials(paths[i]) != nil { // it must not be quoted
			return storage.ErrLocalOnly
		}
		return fmt.Errorf("%s: %w", paths[i], storage.ErrLocalOnly)
	}
	return nil
}

type filesTask []spec.FileOperation

// Files returns the task of a files action. A retry resumes at the operation that failed.
func Files(operations []spec.FileOperation) Task { return filesTask(operations) }

func (t filesTask) validate(a *Attempt) (err error) {
	for _, op := range t {
		err = cmp.Or(err, local(a.Expand(a.known(op.Path)), a.Expand(a.known(op.To))))
	}
	return err
}

func (t filesTask) Do(a *Attempt) error {
	for ; a.done < len(t); a.done++ {
		op := t[a.done]
		if err := a.checkFilled(op.Path + op.To); err != nil {
			return err
		}
		if err := a.checkData(op); err != nil {
			return err
		}
		if err := a.operate(a.expandOperation(op)); err != nil {
			return operationError(op, err)
		}
	}
	return nil
}

func (a *Attempt) expandOperation(op spec.FileOperation) spec.FileOperation {
	if op.Verb == "mkdir" {
		op.Path = a.expandPath(op.Path)
	} else {
		op.Path, op.To = a.pattern(op.Path), a.expandPath(op.To)
	}
	return op
}

func operationError(op spec.FileOperation, err error) error {
	if err == nil {
		return nil
	}
	return report.Errorf("cannot %s: %w", report.Safe(strings.Replace(op.Verb, "mkdir", "make the folder", 1)), err)
}

// FindAll is [find] for a template, whose values are checked as those of a files action are.
func (a *Attempt) FindAll(template string) ([]string, error) {
	pattern, err := a.pattern(template), a.checkData(spec.FileOperation{Path: template})
	if strings.ContainsAny(pattern, "*?[") {
		err = cmp.Or(err, a.checkFilled(template))
	}
	if err != nil {
		return nil, err
	}
	return find(pattern)
}

// checkFilled keeps ${folder}/* from ever meaning /*.
func (a *Attempt) checkFilled(template string) error {
	for piece := range spec.Pieces(template) {
		if piece.IsName && a.Value(piece.Text) == "" {
			return failf(report.BadInput, "${%s} is empty, so the path would name other files than were meant",
				report.Safe(piece.Text))
		}
	}
	return nil
}

// checkData keeps a variable or a result row, which may hold anything, from acting as a glob or leaving its folder.
func (a *Attempt) checkData(op spec.FileOperation) error {
	_, err := os.Lstat(a.Expand(op.Path))
	for i, template := range []string{op.Path, op.To} {
		isGlob := i == 0 && err != nil && op.Verb != "mkdir"
		for piece := range spec.Pieces(template) {
			_, set := a.run.variable(piece.Text)
			if !piece.IsName || !set && !strings.HasPrefix(piece.Text, "row.") {
				continue
			}
			text := a.Value(piece.Text)
			climbs := text == "." || slices.Contains(strings.Split(filepath.ToSlash(text), "/"), "..")
			if climbs && piece.Offset > 0 || isGlob && strings.ContainsAny(a.blanked(piece.Text), "*?[") {
				return failf(report.BadInput, "${%s} is %q, so the path would name other files than were meant",
					report.Safe(piece.Text), text)
			}
		}
	}
	return nil
}

func (a *Attempt) operate(op spec.FileOperation) error {
	if err := local(op.Path, op.To); err != nil {
		return err
	}
	if op.Verb == "mkdir" {
		return os.MkdirAll(op.Path, 0o777)
	}
	sources, err := sourcesOf(op)
	switch {
	case err != nil:
		return err
	case op.Verb == "delete":
		return a.remove(op, sources)
	}
	targets, err := targetsOf(op, sources)
	if err == nil {
		err = a.reserveFiles(targets)
	}
	if err != nil {
		return err
	}
	transfer := copyFile
	if op.Verb == "move" {
		transfer = moveFile
	}
	for i, source := range sources {
		if err := a.Context.Err(); err != nil {
			return err
		}
		if err := transfer(a.Context, source, targets[i]); err != nil {
			return err
		}
		a.Logf(logs.Detailed, "%s %s to %s", op.Verb, source, targets[i])
	}
	return nil
}

func sourcesOf(op spec.FileOperation) ([]string, error) {
	sources, err := find(op.Path)
	if err == nil && len(sources) == 0 && !op.AllowMissing {
		err = report.Errorf("there is no file %s; if that is normal, set allow_missing: true", report.Safe(op.Path))
	}
	return sources, err
}

// reserveFiles also makes their folders.
func (a *Attempt) reserveFiles(paths []string) error {
	for _, path := range paths {
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		destination := engine.Destination{Key: engine.ResolvedPath(path), Name: path}
		if err := a.reserveFor(strconv.Itoa(a.done), destination); err != nil {
			return err
		}
	}
	return nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func (a *Attempt) remove(op spec.FileOperation, paths []string) error {
	remove := os.Remove
	if op.Recursive {
		remove = os.RemoveAll
	}
	for _, path := range paths {
		if err := a.Context.Err(); err != nil {
			return err
		}
		if err := remove(path); errors.Is(err, fs.ErrExist) {
			return report.Errorf("the folder %s is not empty; to delete what is in it, set recursive: true", path)
		} else if err != nil {
			return err
		}
		a.Logf(logs.Detailed, "delete %s", path)
	}
	return nil
}

// targetsOf works out where each file goes, and refuses the lot before any of them has been touched.
func targetsOf(op spec.FileOperation, sources []string) (targets []string, err error) {
	intoFolder := strings.HasSuffix(filepath.ToSlash(op.To), "/") || isFolder(op.To)
	takenBy := map[string]string{}
	for _, source := range sources {
		target := op.To
		if intoFolder {
			target = filepath.Join(op.To, filepath.Base(source))
		}
		from, err := os.Stat(source)
		if err != nil {
			return nil, err
		}
		switch old, err := os.Stat(target); {
		case takenBy[target] != "":
			return nil, report.Errorf("%s and %s would both become %s; "+
				"name a folder with a / at its end, and files whose names differ", takenBy[target], source, target)
		case op.Verb == "copy" && !from.Mode().IsRegular():
			return nil, report.Errorf("%s is not a plain file; for the files in a folder, write %s", source,
				filepath.Join(source, "*"))
		case err == nil && os.SameFile(from, old):
			return nil, report.Errorf("%s and %s are the same file", source, target)
		case err == nil && !op.Overwrite:
			return nil, report.Errorf("%s exists; to replace it, set overwrite: true", target)
		}
		takenBy[target], targets = source, append(targets, target)
	}
	return targets, nil
}

func moveFile(ctx context.Context, source, target string) error {
	err := os.Rename(source, target)
	if !errors.Is(err, errOtherDevice) || isFolder(source) {
		return err
	}
	if err := copyFile(ctx, source, target); err != nil {
		return err
	}
	return os.Remove(source)
}

// copyStride is how much is copied between two looks at the context.
const copyStride = 16 << 20

// copyFile writes beside the target and renames, so that nobody sees half a file.
func copyFile(ctx context.Context, source, target string) error {
	from, err := os.Open(source)
	if err != nil {
		return err
	}
	defer from.Close()
	info, err := from.Stat()
	if err != nil {
		return err
	}
	staged := filepath.Join(filepath.Dir(target), inputs.StagingPrefix+rand.Text())
	to, err := os.OpenFile(staged, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	defer os.Remove(staged)
	for err == nil {
		err = ctx.Err()
		if err == nil {
			_, err = io.CopyN(to, from, copyStride)
		}
	}
	if errors.Is(err, io.EOF) {
		err = to.Sync()
	}
	if err := errors.Join(err, to.Close()); err != nil {
		return err
	}
	return os.Rename(staged, target)
}

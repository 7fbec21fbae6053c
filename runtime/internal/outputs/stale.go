package outputs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/inputs"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/storage"
)

// staleFile is a file that the step's path could have named, but that this run does not write.
// Its removal is an [engine.Change].
type staleFile struct {
	stager *Stager
	// name is for messages. Path starts with the real path of the pattern's root, and entry with that of the
	// file's own folder, to which a link may lead.
	name, path, entry string
	size              int64
	bucket            storage.Bucket

	// The rest is for a local file.
	found  fs.FileInfo
	root   string
	folder *folder
	backup string
}

// checkStalePath refuses a path under which stale files would be looked for in the wrong place.
func (s *Stager) checkStalePath() {
	refuse := func(format string, what any) { s.run.Refuse(s.step, fmt.Errorf(format, what)) }
	if s.namer.spansBuckets() {
		refuse("stale_files: delete looks in one bucket, and %s names several; write keep", s.namer)
	}
	for name := range strings.SplitSeq(s.namer.output.Path, "/") {
		if name != "" && s.run.Params.Expand(name) == "" {
			refuse("%s is empty, so stale_files would delete in another folder than was meant; give it a value", name)
		}
	}
}

// spansBuckets reports whether a hole is in the name of the bucket.
func (n *Namer) spansBuckets() bool {
	return len(n.around) > 1 && storage.Remote(n.around[0]) && strings.Count(n.around[0], "/") < len("///")
}

// stageStale hands the run the removal of each stale file that no other step writes or reads, or refuses them.
func (s *Stager) stageStale(own *pattern) error {
	files, err := s.findStale(own)
	if err != nil {
		return fmt.Errorf("cannot look for stale files of %s: %w; allow that, or write stale_files: keep", s.namer, err)
	}
	files, err = s.excludeInputs(s.excludeOthers(files))
	if err != nil {
		return fmt.Errorf("cannot tell the stale files of %s from the inputs: %w", s.namer, err)
	}
	if s.namer.output.RefuseStale {
		return s.refuseStale(files)
	}
	for _, f := range files {
		removal := s.destination(f.entry)
		removal.Stale = true
		if err := s.run.Publisher.Claim(s.step, removal); err != nil {
			return f.failure(err)
		}
		if f.bucket == nil {
			folder, _ := filepath.Split(f.entry)
			f.folder, err = s.useFolder(folder)
			if err != nil {
				return f.failure(err)
			}
			f.folder.pending++
		}
		s.stale, s.all.taken[f.entry] = append(s.stale, f), true
		s.run.Publisher.StageRemoval(s.step, f)
	}
	return nil
}

// refuseStale fails if another run has left any of the files. All the actions of a workflow are one run.
func (s *Stager) refuseStale(files []*staleFile) error {
	_, others := split(files, func(f *staleFile) bool { return !s.run.Publisher.Written(f.entry) })
	if others == nil {
		return nil
	}
	return report.Errorf("the files of another run would pass for results of this one: %s; put ${run.date} beside "+
		"${run.time} in the path, use a new --run-id, or add stale_files: delete or keep", report.Some(others))
}

// findStale returns the files that a pattern matches, except those that the run writes or removes already.
func (s *Stager) findStale(p *pattern) (files []*staleFile, err error) {
	add := func(f *staleFile) {
		if !s.all.taken[f.entry] {
			files = append(files, f)
		}
	}
	if !storage.Remote(p.root) {
		err = p.walk("", p.names, func(path string, info fs.FileInfo) {
			folder, name := filepath.Split(p.realRoot + path)
			add(&staleFile{
				stager: s, name: p.root + path, path: folder + name, entry: filepath.Join(realPath(folder), name),
				size: info.Size(), found: info, root: p.realRoot,
			})
		})
		return files, err
	}

	bucket, err := storage.From(s.run.Context)
	if err != nil {
		return nil, err
	}
	objects, err := bucket.List(s.run.Context, p.root+p.names[0].around[0])
	for _, object := range objects {
		if path := realPath(object.Path); p.matches(path) {
			add(&staleFile{stager: s, name: object.Path, path: path, entry: path, size: object.Size, bucket: bucket})
		}
	}
	return files, err
}

// excludeOthers leaves out the files of the run's other writers. A file that two paths could have named belongs to the
// one with more fixed text, in which run.date, run.time and run.id do not count.
func (s *Stager) excludeOthers(files []*staleFile) []*staleFile {
	own := s.namer.pattern(true)
	for _, other := range s.all.stagers {
		if other == s || len(files) == 0 {
			continue
		}
		theirs := other.namer.pattern(true)
		lead := theirs.fixedLength() - own.fixedLength()
		if lead < 0 || lead == 0 && other.namer.output.DeleteStale && s.run.Publisher.Publishes(other.step) {
			continue
		}
		var kept []string
		files, kept = split(files, func(f *staleFile) bool { return theirs.matches(f.path) })
		if lead == 0 && kept != nil {
			s.run.Warnf(s.step, "keeps what %q could have written too: %s; give each step a folder of its own",
				s.run.Step(other.step).Name, report.Some(kept))
		}
	}
	return files
}

// excludeInputs leaves out what the run reads. It lists the inputs anew, since a run that failed has not reached them
// all, and the last phase of a sharded run has listed none.
func (s *Stager) excludeInputs(files []*staleFile) ([]*staleFile, error) {
	read := map[string]bool{}
	var unlisted []string
	for _, template := range s.run.InputPaths() {
		path := s.run.Params.Expand(template)
		if len(files) == 0 || storage.Remote(path) != (files[0].bucket != nil) {
			continue
		}
		if path == storage.Stdin {
			read[realPath("/dev/stdin")] = true // a shell may have opened a file for it
			continue
		}
		found, err := inputs.List(s.run, spec.Input{Paths: []string{template}, AllowEmpty: true})
		if _, bad := errors.AsType[*engine.InputError](err); bad && !strings.ContainsAny(path, "*?[") {
			// It is missing, which must not cost a failed run its rejects, or it is a folder that cannot be read.
			unlisted = append(unlisted, strings.TrimSuffix(filepath.ToSlash(realPath(storage.Clean(path))), "/")+"/")
		} else if err != nil {
			return nil, err
		}
		for _, file := range found {
			read[realPath(file.Path)] = true
		}
	}
	files, kept := split(files, func(f *staleFile) bool {
		path := realPath(f.path)
		return read[path] || slices.ContainsFunc(unlisted, func(folder string) bool {
			return strings.HasPrefix(filepath.ToSlash(path), folder)
		})
	})
	if kept != nil {
		s.run.Warnf(s.step, "keeps what this run reads: %s; write to another folder than that of the input",
			report.Some(kept))
	}
	return files, nil
}

func split(files []*staleFile, keep func(*staleFile) bool) (rest []*staleFile, kept []string) {
	for _, f := range files {
		if keep(f) {
			kept = append(kept, f.name)
		} else {
			rest = append(rest, f)
		}
	}
	return rest, kept
}

func (f *staleFile) Describe() report.File { return report.File{Path: f.name, Bytes: f.size} }

func (f *staleFile) Reversible() bool { return f.bucket == nil }

// Apply only hides a local file, until the run is over.
func (f *staleFile) Apply(bool) error {
	if f.bucket != nil {
		// The new objects are published by now, so a signal must not leave the stale ones among them.
		return f.failure(f.bucket.Remove(context.WithoutCancel(f.stager.run.Context), f.name))
	}
	defer f.folder.changed()
	// It may have been published just now under another name, through a link or in other letter case.
	if !unchanged(f.path, f.found) {
		return engine.ErrNeedless
	}
	f.backup = f.folder.stagingPath(filepath.Base(f.path), staleSuffix)
	return f.failure(os.Rename(f.path, f.backup))
}

func (f *staleFile) Undo() error {
	defer storage.SyncFolder(f.folder.path)
	return withoutPath(os.Rename(f.backup, f.path))
}

func (f *staleFile) failure(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot remove the stale file %s: %w", f.name, withoutPath(err))
}

// removeEmptyFolders takes away those that were there only for the file.
func (f *staleFile) removeEmptyFolders() {
	if f.backup == "" {
		return
	}
	path := filepath.Dir(f.path)
	for len(path) > len(f.root) && syscall.Rmdir(path) == nil { // os.Remove would take a link to a folder too
		path = filepath.Dir(path)
	}
}

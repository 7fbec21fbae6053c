package outputs

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/inputs"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/storage"
)

// Files cannot be published in the same move as a pipeline's state. So the state lists them as promises, and once it
// is committed they are published by whichever run gets to it: this one or, after a kill, the next.

// Promise is a staged file that any process can publish. It is part of the format of the state. Its paths are
// concealed by an [engine.Concealer].
type Promise struct {
	report.File
	// Template is the path of the file's step, with a star for each hole.
	Template string `json:"template"`
	Target   string `json:"target"`
	// Staged is a hidden file beside the target, or the ticket of an upload.
	Staged string `json:"staged"`
	// Witness is a file that lists those of its folder which have been published, since their targets may be taken
	// away. Version is that of Staged, by which the target is known until it is listed.
	Witness string `json:"witness,omitempty"`
	Version string `json:"version,omitempty"`
	// Over, if set, is the version that the target must have, which is empty for no file.
	Over *string `json:"over,omitempty"`
	// Publication is set if the target is the folder of a dataset. It then stands for all that is staged.
	Publication *Publication `json:"publication,omitempty"`

	kept bool
}

// dueSuffix ends the names of promised files and of their witnesses. No sweep removes those.
const dueSuffix = ".due"

// Promises are those that a run has made.
type Promises struct {
	run *engine.Run
	All []*Promise
	// owned starts the names of the files of all runs with the same state, and own those of this one.
	owned, own string
	files      []*File
	folders    []string
	owner      string
	datasets   []*Dataset
}

// MakePromises promises each finished file whose rows no later run would write again. The owner is a word that stands
// for the state. After an error, the promises must still be withdrawn.
func MakePromises(run *engine.Run, owner string) (*Promises, error) {
	p := &Promises{run: run, owner: owner, owned: inputs.StagingPrefix + owner + "-"}
	p.own = p.owned + rand.Text()[:idLength]
	paths := run.Concealer()
	for _, s := range engine.Shared[writers](run).stagers {
		if output := s.namer.output; !output.Once && !output.Append {
			continue
		}
		if d := s.dataset; d != nil && d.publication != nil {
			if err := p.addDataset(d, paths); err != nil {
				return p, failure(d.root, err)
			}
		}
		for _, f := range s.files {
			if !f.finished || f.needless || f.direct != nil {
				continue
			}
			if err := p.add(f, paths); err != nil {
				return p, failure(f.name, err)
			}
		}
	}
	slices.Sort(p.folders)
	p.folders = slices.Compact(p.folders)
	for _, folder := range p.folders {
		if err := os.WriteFile(p.witnessIn(folder), nil, 0o666); err != nil {
			return p, failure(folder, err)
		}
		storage.SyncFolder(folder)
	}
	return p, nil
}

func (p *Promises) witnessIn(folder string) string { return filepath.Join(folder, p.own+dueSuffix) }

func (s *Stager) newPromise(file report.File, paths engine.Concealer) *Promise {
	step := s.run.Step(s.step)
	file.Step, file.Path, file.Rejects = step.Name, s.run.Log.Mask(file.Path), step.RejectSink
	return &Promise{File: file, Template: paths.Conceal(s.namer.String())}
}

func (p *Promises) addDataset(d *Dataset, paths engine.Concealer) error {
	d.promise, d.due = d.stager.newPromise(d.Describe(), paths), true
	d.promise.Target, d.promise.Publication = paths.Conceal(engine.WholePath(d.root)+"/"), d.publication
	p.All, p.datasets = append(p.All, d.promise), append(p.datasets, d)
	return d.site.promise(d.id, p.owner)
}

func (p *Promises) add(f *File, paths engine.Concealer) error {
	promise := f.stager.newPromise(f.Describe(), paths)
	version := versionOf(f.replaced)
	if f.remote != nil {
		promise.Target, promise.Staged, version = paths.Conceal(f.name), f.remote.upload.Ticket(), f.remote.version
	} else {
		due := filepath.Join(f.folder.path, fmt.Sprintf("%s-%s%s", p.own, shorten(filepath.Base(f.target)), dueSuffix))
		if err := os.Rename(f.temp, due); err != nil {
			return err
		}
		f.temp, p.folders = due, append(p.folders, f.folder.path)
		promise.Target, promise.Staged = paths.Conceal(f.target), paths.Conceal(due)
		info, _ := os.Stat(due) // without it, the witness must do
		promise.Witness, promise.Version = paths.Conceal(p.witnessIn(f.folder.path)), versionOf(info)
	}
	if f.extends {
		promise.Over = &version
	}
	f.promise, p.All, p.files = promise, append(p.All, promise), append(p.files, f)
	return nil
}

// Describe returns the file as a report has it.
func (p *Promise) Describe(run *engine.Run) report.File {
	file := p.File
	file.Pattern = run.Log.Mask(run.Concealer().Reveal(p.Template))
	return file
}

// versionOf returns "" for nil, which stands for no file.
func versionOf(info fs.FileInfo) string {
	if info == nil {
		return ""
	}
	return fmt.Sprint(info.Size(), "-", info.ModTime().UnixNano())
}

// Withdraw gives the files back to a run that has not committed its state.
func (p *Promises) Withdraw() {
	for _, f := range p.files {
		f.promise = nil
	}
	for _, d := range p.datasets {
		d.promise, d.due = nil, false
	}
	for _, folder := range p.folders {
		_ = os.Remove(p.witnessIn(folder))
	}
}

// Kept reports whether every file has been published.
func (p *Promises) Kept() bool {
	return !slices.ContainsFunc(p.All, func(promise *Promise) bool { return !promise.kept })
}

// End follows the saving of a state without the promises. It also removes what runs have left that were killed before
// their commit.
func (p *Promises) End() {
	for _, d := range p.datasets {
		d.site.sweepPromised(p.owner)
	}
	for _, folder := range p.folders {
		entries, _ := os.ReadDir(folder) // what stays does no harm
		for _, entry := range entries {
			if name := entry.Name(); strings.HasPrefix(name, p.owned) && strings.HasSuffix(name, dueSuffix) {
				_ = os.Remove(filepath.Join(folder, name))
			}
		}
	}
}

func (f *File) keepPromise() error {
	if err := f.promise.publish(f.stager.run); err != nil {
		return err
	}
	f.promise.kept = true
	if f.folder != nil {
		f.folder.changed()
	}
	return nil
}

// KeepPromises publishes the files that an earlier run has promised, as far as that run did not.
func KeepPromises(run *engine.Run, promises []*Promise) error {
	folders := map[string]bool{}
	defer func() {
		for folder := range folders {
			storage.SyncFolder(folder)
		}
	}()
	paths := run.Concealer()
	for _, p := range promises {
		if err := p.publish(run); err != nil {
			return err
		}
		if p.Witness != "" {
			folders[filepath.Dir(paths.Reveal(p.Target))] = true
		}
	}
	return nil
}

// ForgetPromises follows the saving of a state that no longer lists those of an earlier run. A file that was not
// published stays for its owner to look at, until a later run has published to its folder.
func ForgetPromises(run *engine.Run, promises []*Promise) {
	paths := run.Concealer()
	for _, p := range promises {
		if p.Witness != "" {
			_ = os.Remove(paths.Reveal(p.Witness))
		}
	}
}

// WouldReplace reports whether the run writes to where an earlier one has promised rows, and keeps none that are there.
func WouldReplace(run *engine.Run, promises []*Promise) bool {
	paths := run.Concealer()
	return slices.ContainsFunc(engine.Shared[writers](run).stagers, func(s *Stager) bool {
		template := paths.Conceal(s.namer.String())
		return !s.namer.output.Append &&
			slices.ContainsFunc(promises, func(p *Promise) bool { return p.Rows > 0 && p.Template == template })
	})
}

// publish may be repeated.
func (p *Promise) publish(run *engine.Run) error {
	paths := run.Concealer()
	target := paths.Reveal(p.Target)
	if p.Publication != nil {
		_, _, err := p.Publication.publish(run, siteOf(run, target), target)
		return err
	}
	if p.Witness == "" {
		return p.complete(run, target)
	}
	staged, witness := paths.Reveal(p.Staged), paths.Reveal(p.Witness)
	line := filepath.Base(staged) + "\n"
	if _, err := os.Lstat(staged); storage.IsAbsent(err) {
		if info, err := os.Stat(target); err == nil && versionOf(info) == p.Version {
			attest(witness, line)
		} else if listed, _ := os.ReadFile(witness); !strings.Contains(string(listed), line) {
			return fmt.Errorf("the rows for %s were staged in %s, which is gone, and are not known to have arrived; "+
				"put it back, or run where the output's folder is", p.Path, staged)
		}
		return nil
	}
	if p.Over != nil {
		release, err := lockFolder(run, filepath.Dir(target))
		if err != nil {
			return failure(p.Path, err)
		}
		defer release()
		if info, _ := os.Stat(target); versionOf(info) != *p.Over {
			return fmt.Errorf("%s has been written or removed since %s was staged to take its place; "+
				"add the last %s of that by hand", p.Path, staged, report.Plural(p.Rows, "row"))
		}
	}
	if err := os.Rename(staged, target); err != nil {
		return failure(p.Path, err)
	}
	attest(witness, line)
	return nil
}

// attest adds a line to a witness. If it cannot, the worst outcome is that a later run asks what became of the file.
func attest(witness, line string) {
	if file, err := os.OpenFile(witness, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666); err == nil {
		_, _ = file.WriteString(line)
		_ = file.Close()
	}
}

func (p *Promise) complete(run *engine.Run, target string) error {
	bucket, err := storage.From(run.Context)
	if err == nil {
		err = bucket.Complete(run.Context, target, p.Staged, p.Over)
	}
	if errors.Is(err, storage.ErrChanged) {
		return fmt.Errorf("%s has been written or removed since its new rows were staged", p.Path)
	}
	return failure(p.Path, err)
}

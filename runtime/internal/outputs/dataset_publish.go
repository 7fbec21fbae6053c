package outputs

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/inputs"
	"github.com/sluice-etl/sluice/runtime/logs"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/storage"
)

// publishing is how far a [Dataset] has got with making its parts visible.
type publishing struct {
	// publishes is set in the one process of a run that may.
	publishes bool
	// earlier is the publication of a killed run that this one has finished, if any.
	earlier     *Publication
	publication *Publication
	// due says that the parts are no longer the run's to discard, since a record or the state lists them.
	due     bool
	promise *Promise
	removed []storage.Object
}

// recover finishes the publication of a run that was killed, and removes what others have staged in vain.
func (d *Dataset) recover() error {
	release, err := d.site.lock()
	if err != nil {
		return err
	}
	defer release()
	earlier, err := finishRecorded(d.run, d.site, d.root)
	if err != nil {
		return err
	}
	if earlier != nil && earlier.ID != d.run.Publisher.Token {
		d.earlier = earlier
		d.run.Warnf(d.stager.step, "has finished the publication of %s to %s by the run %s, which was cut off",
			report.Plural(rowsOf(earlier.Parts), "row"), d.root, earlier.RunID)
	}
	d.site.sweep(d.run.Publisher.Token)
	return nil
}

func (d *Dataset) newPublication() *Publication {
	output := d.namer.output
	p := &Publication{
		Version: recordVersion, ID: d.id, RunID: d.run.Params.Text("run.id"),
		Keys: d.options().Keys, Extension: d.options().Extension, Replaces: replacesPartitions, Parts: d.parts,
	}
	switch {
	case output.Append:
		p.Replaces = replacesNothing
	case output.DeleteStale:
		p.Replaces = replacesAll
	}
	return p
}

// checkOldFiles fails if the folder has a file that is no part of the dataset, or that the run could not remove.
func (d *Dataset) checkOldFiles() error {
	p := d.newPublication()
	files, err := oldFiles(d.run, d.root)
	if err != nil {
		return err
	}
	for _, file := range files {
		switch kind := p.classify(file.Path); {
		case kind == foreignFile:
			return fmt.Errorf("%s is no part of the dataset, and would be read with it; "+
				"move it away, or give the dataset a folder of its own", d.root+file.Path)
		case kind == otherLayout && p.Replaces != replacesAll:
			return fmt.Errorf("%s has other partitions or another format, and would be read with the new files; "+
				"write to another folder, or replace the whole dataset with stale_files: delete", d.root+file.Path)
		}
	}
	return nil
}

// finish hands the run the publication.
func (d *Dataset) finish() {
	slices.SortFunc(d.parts, func(a, b PartFile) int { return strings.Compare(a.Name, b.Name) })
	d.site.sync(d.id)
	d.publication = d.newPublication()
	d.run.Publisher.BeforePublishing(d.stager.step, func() (func(), error) { return func() {}, d.prepare() })
	d.run.Publisher.Stage(d.stager.step, d)
}

// prepare finds what would stop the publication, before any table is committed.
func (d *Dataset) prepare() error {
	if err := d.checkRepeat(); err != nil || d.publication == nil {
		return err
	}
	if err := d.claim(); err != nil {
		return err
	}
	if err := cmp.Or(d.checkOldFiles(), d.checkArrivals()); err != nil {
		return err
	}
	return d.site.ready(d.publication)
}

// checkArrivals keeps a run that rewrites the dataset from removing rows that it has not read.
func (d *Dataset) checkArrivals() error {
	if d.publication.Replaces == replacesNothing {
		return nil
	}
	arrivals, err := inputs.Arrivals(d.run, d.root)
	for _, file := range arrivals {
		isOwn := func(part PartFile) bool { // an earlier attempt at this run has published it
			return part.Bytes == file.Size && engine.WholePath(d.root+part.Name) == engine.WholePath(file.Path)
		}
		if d.run.Publisher.Token == "" || !slices.ContainsFunc(d.parts, isOwn) {
			return fmt.Errorf("%s has come since this run read the dataset, so to replace that could lose its rows; "+
				"run again", file.Path)
		}
	}
	return err
}

// claim reserves what the publication replaces, so that a workflow does not lose one result to another.
func (d *Dataset) claim() error {
	var folders []string
	switch d.publication.Replaces {
	case replacesAll:
		folders = []string{""}
	case replacesPartitions:
		for _, part := range d.parts {
			folders = append(folders, "/"+path.Dir(part.Name))
		}
	case replacesNothing:
	}
	root := strings.TrimSuffix(realPath(d.root), "/")
	for _, folder := range slices.Compact(folders) {
		if err := d.run.Publisher.Claim(d.stager.step, d.stager.destination(root+folder)); err != nil {
			return err
		}
	}
	return nil
}

// checkRepeat keeps a second try at an append from adding the rows that it has just published for the first. A state
// has kept such rows from being read at all.
func (d *Dataset) checkRepeat() error {
	output, earlier := d.namer.output, d.earlier
	if earlier == nil || !output.Append || output.Once || earlier.Replaces != replacesNothing {
		return nil
	}
	sameRows := func(a, b PartFile) bool { return path.Dir(a.Name) == path.Dir(b.Name) && a.Rows == b.Rows }
	sameBytes := func(a, b PartFile) bool { return a.Bytes == b.Bytes && a.Sum == b.Sum }
	switch {
	case !slices.EqualFunc(earlier.Parts, d.parts, sameRows):
	case slices.EqualFunc(earlier.Parts, d.parts, sameBytes):
		d.run.Logf(logs.Minimal, d.stager.step, "appends nothing, since the run %s had the very same rows",
			earlier.RunID)
		d.publication = nil
	default:
		return fmt.Errorf("the run %s, whose rows are now in %s, had just as many in each partition, so this may be "+
			"the same load; nothing is appended; if these rows are new, run again", earlier.RunID, d.root)
	}
	return nil
}

// Describe implements [engine.Change].
func (d *Dataset) Describe() report.File { return report.File{Path: d.root, Rows: d.Rows()} }

// Reversible implements [engine.Change].
func (*Dataset) Reversible() bool { return false }

// Undo implements [engine.Change]. It is never called.
func (*Dataset) Undo() error { return nil }

// Apply implements [engine.Change].
func (d *Dataset) Apply(bool) error {
	if d.publication == nil {
		return engine.ErrNeedless
	}
	// Prepare has looked already, but only the lock keeps another run from publishing just afterwards.
	release, err := d.site.lock()
	if err != nil {
		return err
	}
	defer release()
	if err := d.checkArrivals(); err != nil {
		return err
	}
	var recorded bool
	recorded, d.removed, err = d.publication.publish(d.run, d.site, d.root)
	d.due = d.due || recorded
	switch {
	case err != nil && recorded:
		return unfinished{err, d.root}
	case err == nil && d.promise != nil:
		d.promise.kept = true
	}
	return err
}

// unfinished is the error of a publication that has its record.
type unfinished struct {
	error
	root string
}

func (u unfinished) Error() string {
	return fmt.Sprintf("%v; the next run will finish the publication of %s, which Sluice does not read until then",
		u.error, u.root)
}

func (u unfinished) Unwrap() []error { return []error{u.error, storage.ErrUnsure} }

// Files implements [engine.Bundle].
func (d *Dataset) Files() (published, removed []report.File) {
	for _, part := range d.parts {
		published = append(published, report.File{Path: d.root + part.Name, Rows: part.Rows, Bytes: part.Bytes})
	}
	for _, file := range d.removed {
		removed = append(removed, report.File{Path: d.root + file.Path, Bytes: file.Size})
	}
	return published, removed
}

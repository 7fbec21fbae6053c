package outputs

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/inputs"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/storage"
)

// A dataset is published in many moves. Before the first, all of them are recorded in its folder. From then on readers
// refuse the dataset, and any process can make the moves that are left, or all of them again. The last is to remove the
// record.

// Publication says what those moves are. It is the format of the record, and part of that of the state.
type Publication struct {
	Version int `json:"version"`
	// ID names the staging folder, and RunID is for messages.
	ID    string `json:"id"`
	RunID string `json:"run_id"`
	// Keys and Extension are those of [spec.Dataset].
	Keys      []string   `json:"keys"`
	Extension string     `json:"extension"`
	Replaces  scope      `json:"replaces"`
	Parts     []PartFile `json:"parts"`
}

const recordVersion = 1

// scope says which old files a publication removes.
type scope string

const (
	replacesNothing    scope = "nothing"
	replacesPartitions scope = "partitions"
	replacesAll        scope = "all"
)

// A site is the place of a dataset: a folder, or a prefix in a bucket. An id is that of a [Publication].
type site interface {
	// open readies the staging of a run's parts, which with shards outlives the process, and close ends that.
	open(id string, sharded bool) error
	close()
	stagedPath(id, name string) string
	// sync makes the names of staged parts durable.
	sync(id string)
	// promise keeps them from any sweep, but that of the state which the word stands for.
	promise(id, owner string) error
	discard(id string, parts []PartFile)
	// forget removes all that is left of a run's staging.
	forget(id string)
	// sweep forgets the runs that are dead, but for one, and sweepPromised those of a state.
	sweep(spared string)
	sweepPromised(owner string)

	// lock makes other publishers wait, where that is possible.
	lock() (release func(), err error)
	// record fails with [storage.ErrChanged] if there is one, and readRecord with [fs.ErrNotExist] if there is none.
	record(id string, text []byte) error
	readRecord() ([]byte, error)
	// ready fails if a part could not be placed. It changes nothing that a reader would see.
	ready(*Publication) error
	// place publishes the parts, as far as that has not been done, and reports whether it has got to any.
	place(*Publication) (begun bool, err error)
	remove(names []string) error
}

func siteOf(run *engine.Run, root string) site {
	if storage.Remote(root) {
		// A signal does not stop a publication that has begun.
		return &bucketSite{ctx: context.WithoutCancel(run.Context), root: root}
	}
	return &folderSite{run: run, root: root}
}

// publish carries out the publication, after any other that has a record.
// It reports whether it has left or had its own.
func (p *Publication) publish(
	run *engine.Run, at site, root string,
) (recorded bool, removed []storage.Object, err error) {
	release, err := at.lock()
	if err != nil {
		return false, nil, err
	}
	defer release()
	text, _ := json.Marshal(p) // plain data
	for err = storage.ErrChanged; errors.Is(err, storage.ErrChanged); {
		if _, err := finishRecorded(run, at, root); err != nil {
			return false, nil, err
		}
		if err := at.ready(p); err != nil {
			return false, nil, err
		}
		err = at.record(p.ID, text)
	}
	if err != nil {
		return errors.Is(err, storage.ErrUnsure), nil, failure(root, err)
	}
	if begun, err := at.place(p); err != nil {
		return begun || !p.withdraw(at, root), nil, err
	}
	removed, err = p.conclude(run, at, root)
	return true, removed, err
}

// withdraw removes the record of a publication that has changed nothing, and reports whether it could.
func (p *Publication) withdraw(at site, root string) bool {
	current, _ := readPublication(at, root)
	return current != nil && current.ID == p.ID && at.remove([]string{inputs.RecordName}) == nil
}

// finishRecorded carries out the publication that has a record, if one has, and returns it.
func finishRecorded(run *engine.Run, at site, root string) (*Publication, error) {
	p, err := readPublication(at, root)
	if p == nil {
		return nil, err
	}
	if err = at.ready(p); err == nil {
		_, err = at.place(p)
	}
	if err == nil {
		_, err = p.conclude(run, at, root)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot finish the publication that the run %s has begun: %w; "+
			"if that cannot be mended, remove %s, and load the dataset again", p.RunID, err, root+inputs.RecordName)
	}
	return p, nil
}

// readPublication returns nil if there is no record.
func readPublication(at site, root string) (*Publication, error) {
	text, err := at.readRecord()
	switch {
	case storage.IsAbsent(err):
		return nil, nil
	case err != nil:
		return nil, inputs.Failure(root+inputs.RecordName, err)
	}
	p := new(Publication)
	err = json.Unmarshal(text, p)
	switch {
	case p.Version > recordVersion:
		return nil, fmt.Errorf("a later release of Sluice has begun to publish %s; run that one again", root)
	case err != nil || !p.staysInside():
		return nil,
			fmt.Errorf("%s is damaged, and the dataset may be half published; remove it, and load the dataset again",
				root+inputs.RecordName)
	}
	return p, nil
}

// staysInside reports whether the publication names only files of the dataset.
func (p *Publication) staysInside() bool {
	return spec.IsRunID(p.ID) && !slices.ContainsFunc(p.Parts, func(part PartFile) bool {
		return !fs.ValidPath(part.Name) || part.Version != "" && filepath.Base(part.Staged) != part.Staged
	})
}

// conclude follows the placing of the parts. It removes the stale files, and then the record.
func (p *Publication) conclude(run *engine.Run, at site, root string) (stale []storage.Object, err error) {
	if p.Replaces != replacesNothing {
		if stale, err = oldFiles(run, root); err != nil {
			return nil, err
		}
		stale = p.staleAmong(stale)
	}
	// Without a lock, another run may have taken this one for dead, and gone on to publish files of its own.
	if current, err := readPublication(at, root); err != nil || current == nil || current.ID != p.ID {
		return nil, err
	}
	var names []string
	for _, file := range stale {
		names = append(names, file.Path)
	}
	if err := at.remove(names); err != nil {
		return nil, err
	}
	if err := at.remove([]string{inputs.RecordName}); err != nil {
		return nil, err
	}
	at.forget(p.ID)
	return stale, nil
}

// oldFiles lists what a reader would find in a dataset, by its paths from the root.
func oldFiles(run *engine.Run, root string) ([]storage.Object, error) {
	files, err := inputs.DataIn(context.WithoutCancel(run.Context), root)
	for i := range files {
		if storage.Remote(root) {
			files[i].Path = files[i].Path[len(root):]
		} else if name, err := filepath.Rel(root, files[i].Path); err == nil {
			files[i].Path = filepath.ToSlash(name)
		}
	}
	return files, err
}

func (p *Publication) staleAmong(files []storage.Object) []storage.Object {
	written, partitions := map[string]bool{}, map[string]bool{}
	for _, part := range p.Parts {
		written[part.Name], partitions[path.Dir(part.Name)] = true, true
	}
	return slices.DeleteFunc(files, func(f storage.Object) bool {
		inScope := p.Replaces == replacesAll || partitions[path.Dir(f.Path)]
		return written[f.Path] || !inScope || p.classify(f.Path) == foreignFile
	})
}

// fileKind is what a file in the folder is to a dataset.
type fileKind int

const (
	// foreignFile is never removed.
	foreignFile fileKind = iota
	// member has the dataset's partitions and format, whichever program has written it.
	member
	// otherLayout is a part from before the step had those.
	otherLayout
)

func (p *Publication) classify(name string) fileKind {
	folders := strings.Split(name, "/")
	base := folders[len(folders)-1]
	folders = folders[:len(folders)-1]
	isPart := inputs.IsPart(base)
	hasKey := func(folder, key string) bool { return strings.HasPrefix(folder, key+"=") }
	switch {
	case slices.EqualFunc(folders, p.Keys, hasKey) && formatOf(base) == formatOf(p.Extension) &&
		(isPart || len(p.Keys) > 0):
		return member
	case isPart && !slices.ContainsFunc(folders, func(folder string) bool { return !strings.Contains(folder, "=") }):
		return otherLayout
	}
	return foreignFile
}

// formatOf returns the same text for all the names that files of one format have.
func formatOf(name string) string {
	extension := strings.ToLower(path.Ext(spec.WithoutCompression(name)))
	if extension == ".jsonl" || extension == ".ndjson" {
		return ".json"
	}
	return extension
}

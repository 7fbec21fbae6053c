package inputs

import (
	"context"
	"errors"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/storage"
)

// The files of a dataset cannot all change in one move. While they do, its folder holds a record of the publication.

const (
	// RecordName is the name of that record.
	RecordName = StagingPrefix + "publishing"
	// PartPrefix starts the name of each file of a dataset.
	PartPrefix = "part-"
)

// IsPart reports whether a file has the name of a part, as Sluice, Spark, Arrow or Hadoop give it. A user's own, such
// as part-numbers.csv, must not pass for one, since stale parts are removed.
func IsPart(file string) bool {
	rest, found := strings.CutPrefix(path.Base(filepath.ToSlash(file)), PartPrefix)
	rest = strings.TrimPrefix(strings.TrimPrefix(rest, "m-"), "r-")
	return found && rest != "" && '0' <= rest[0] && rest[0] <= '9'
}

// IsOwnPart reports whether a part's name ends in two numbers, as Sluice gives it. Such a file holds nothing but rows.
func IsOwnPart(file string) bool {
	stem, _, _ := strings.Cut(path.Base(filepath.ToSlash(file)), ".")
	words := strings.Split(stem, "-")
	isNumber := func(back, digits int) bool {
		word := words[len(words)-back]
		return len(word) >= digits && strings.Trim(word, "0123456789") == ""
	}
	return IsPart(file) && len(words) >= 3 && isNumber(2, 5) && isNumber(1, 3)
}

// find returns the files that a reader reads of a path: one file, or the data in a folder or under a glob. It never
// returns a dataset that is half old and half new.
func find(ctx context.Context, pattern string) ([]storage.Object, error) {
	isPart := func(f storage.Object) bool { return f.Path != pattern && IsPart(f.Path) }
	files, err := search{pattern: pattern}.find(ctx)
	// A publication that began before one search and ended during it has left no record. The next search then differs.
	const mostSearches = 5
	for range mostSearches {
		if err != nil || !slices.ContainsFunc(files, isPart) {
			return files, err
		}
		before := files
		if files, err = (search{pattern: pattern}).find(ctx); err == nil && slices.Equal(files, before) {
			return files, nil
		}
	}
	return nil, engine.InputErrorf(pattern, 0, "the files keep changing; run again once their writer has ended")
}

// DataIn is for the writer of a dataset. It returns the files that a reader would find in a folder, which
// may be absent.
func DataIn(ctx context.Context, folder string) ([]storage.Object, error) {
	if !storage.Remote(folder) && !(disk{}).has(folder) {
		return nil, nil
	}
	return search{pattern: folder, forWriter: true}.find(ctx)
}

// refusePublication fails if a folder has a record.
func (s search) refusePublication(folder string) error {
	if s.forWriter || s.exists == nil {
		return nil
	}
	switch exists, err := s.exists(folder + RecordName); {
	case err != nil && !errors.Is(err, storage.ErrDenied): // a policy may allow no more than the glob needs
		return Failure(s.pattern, err)
	case exists:
		return engine.InputErrorf(s.pattern, 0, "the dataset %s is being published, or that was cut off, so it has "+
			"only some of its files; wait for its writer, or run that again, which finishes the publication",
			tableName(folder))
	}
	return nil
}

// loaded holds the files that each reader of a run has taken.
type loaded struct {
	mu        sync.Mutex
	byListing map[*Listing][]storage.Object
}

func (l *Listing) noteLoaded(files []storage.Object) {
	all := engine.Shared[loaded](l.run)
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.byListing == nil {
		all.byListing = map[*Listing][]storage.Object{}
	}
	all.byListing[l] = files
}

// Arrivals is for a run that is about to replace a dataset. It returns the files that have come there since its readers
// have read it, and that they would have taken.
func Arrivals(run *engine.Run, root string) (arrivals []storage.Object, _ error) {
	root = engine.WholePath(root) + "/"
	inside := func(f storage.Object) bool { return strings.HasPrefix(engine.WholePath(f.Path), root) }
	leadsInside := func(template string) bool {
		return strings.HasPrefix(engine.WholePath(run.Params.Expand(template))+"/", root)
	}
	for l, files := range engine.Shared[loaded](run).byListing {
		// A reader may have found the dataset empty.
		if !slices.ContainsFunc(files, inside) && !slices.ContainsFunc(l.input.Paths, leadsInside) {
			continue
		}
		taken := map[storage.Object]bool{}
		for _, file := range files {
			taken[file] = true
		}
		now, err := l.list()
		if err != nil {
			return nil, err
		}
		arrivals = append(arrivals,
			slices.DeleteFunc(now, func(f storage.Object) bool { return taken[f] || !inside(f) })...)
	}
	return arrivals, nil
}

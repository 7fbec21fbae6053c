package workbook

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/format/workbook/excel"
	"github.com/sluice-etl/sluice/runtime/internal/inputs"
	"github.com/sluice-etl/sluice/runtime/internal/outputs"
	"github.com/sluice-etl/sluice/runtime/storage"
)

// book is what the steps with one path share. Each of its files has a sheet for each of them.
type book struct {
	run    *engine.Run
	stager *outputs.Stager
	styles styles
	// writers is in the order of the definition.
	writers []*Writer

	// Steps of one phase open files at the same time.
	mu       sync.Mutex
	files    map[string]*file
	finished int
}

type file struct {
	*outputs.File
	// sheets lacks those that got no row.
	sheets map[*Writer]*sheet
}

// shelf holds the books of a run.
type shelf struct{ books map[string]*book }

// join adds a step to the book of its path, while the run is built.
func join(w *Writer) *book {
	all, output := engine.Shared[shelf](w.run), w.options.Output
	// Steps that would name or tidy their files in different ways get a book each, and the run refuses the clash.
	key := fmt.Sprint(clean(w.namer.String()), output.Holes, output.HoleTypes, output.DeleteStale)
	b := all.books[key]
	if b == nil {
		b = &book{run: w.run, stager: outputs.NewStager(w.run, w.step, output), files: map[string]*file{}}
		if all.books == nil {
			all.books = map[string]*book{}
		}
		all.books[key] = b
	}
	b.stager.Share(w.step, output)
	b.writers = append(b.writers, w)
	slices.SortFunc(b.writers, func(x, y *Writer) int { return cmp.Compare(x.step, y.step) })
	return b
}

func clean(path string) string {
	if storage.Remote(path) {
		return storage.Clean(path)
	}
	return filepath.Clean(path)
}

// checkName does for the name of a sheet what the compiler could not, for lack of the parameters.
func (b *book) checkName(w *Writer) error {
	if err := excel.CheckSheet(w.name); err != nil {
		return fmt.Errorf("cannot write the sheet %q: %w", w.name, err)
	}
	for _, other := range b.writers {
		if other != w && strings.EqualFold(other.name, w.name) {
			return fmt.Errorf("%q also writes the sheet %q of %s; give each step its own sheet",
				b.run.Step(other.step).Name, other.name, w.namer)
		}
	}
	return nil
}

// add gives a sheet to its file, and starts that if no step has.
func (b *book) add(w *Writer, s *sheet) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	key := clean(s.path)
	if b.files[key] == nil {
		created, err := b.create(s.path)
		if err != nil {
			return err
		}
		b.files[key] = &file{created, map[*Writer]*sheet{}}
	}
	if b.files[key].sheets[w] != nil {
		return fmt.Errorf("cannot write %s: other values of the path's fields lead to the same file", s.path)
	}
	b.files[key].sheets[w] = s
	return nil
}

func (b *book) create(path string) (*outputs.File, error) {
	switch packed := inputs.CompressionOf(path); {
	case packed != inputs.Plain:
		return nil, fmt.Errorf("cannot write %s: a workbook is compressed already; end the path in .xlsx", path)
	case len(b.files) == outputs.MaxFiles:
		return nil, fmt.Errorf("%s would make more than %d files; choose a field with fewer values",
			b.stager.Namer(), outputs.MaxFiles)
	}
	created, err := b.stager.Create(path)
	if err != nil {
		return nil, err
	}
	return created, created.Suspend()
}

// finish notes that a step has all its rows. After the last, it writes the files and hands them to the run.
func (b *book) finish() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.finished++
	if b.finished < len(b.writers) || !b.stager.Publishes() {
		return nil
	}
	for _, key := range slices.Sorted(maps.Keys(b.files)) {
		f := b.files[key]
		if err := b.write(f); err != nil {
			return err
		}
		var rows int64
		for _, s := range f.sheets {
			rows += s.rows
		}
		if err := f.Finish(rows); err != nil {
			return err
		}
	}
	for _, w := range b.writers {
		w.space.Close()
		for _, s := range w.sheets {
			s.frames = nil
		}
	}
	b.stager.Finish()
	return nil
}

package inputs

import (
	"errors"
	"path"
	"strings"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/shard/exchange"
	"github.com/sluice-etl/sluice/runtime/storage"
)

// Probe implements [engine.Prober]. It starts the reader on each file alone, which checks its header as a run does.
func (l *Listing) Probe(reader engine.Source) error {
	var problems []error
	paths := l.input.Paths
	for _, template := range paths {
		l.input.Paths, l.listed = []string{template}, nil
		files, err := Foresee(l.run, template, l.Files)
		problems = append(problems, err)
		for _, file := range files {
			if l.run.Context.Err() == nil {
				problems = append(problems, l.probeFile(reader, file))
			}
		}
	}
	l.input.Paths, l.listed = paths, nil
	return errors.Join(problems...)
}

func (l *Listing) probeFile(reader engine.Source, file storage.Object) error {
	if file.Version == "" && !storage.Remote(file.Path) || storage.NamesDescriptor(file.Path) {
		return engine.Uncheckedf("%s, which can be read only once", file.Name())
	}
	if replaced := AwaitsFile(l.run.Preflight, file.Path, false) != nil; replaced {
		return nil //nolint:nilerr // the path that has led to it is said to be unchecked
	}
	l.Assign([]exchange.Piece{exchange.Whole(file)})
	pieces, err := l.Pieces()
	problems := []error{err}
	for _, piece := range pieces {
		l.probed = []Piece{piece}
		if err := reader.Start(); err != nil {
			problems = append(problems, err)
		} else {
			reader.Stop()
		}
	}
	l.probed, l.assigned, l.sliced = nil, nil, false
	return errors.Join(problems...)
}

// Foresee lists the files of a path for a preflight. Its error is an [engine.Uncheckedf] if a run might find others.
func Foresee(run *engine.Run, template string, list func() ([]storage.Object, error)) ([]storage.Object, error) {
	if err := run.Known(template); err != nil {
		return nil, err
	}
	files, err := list()
	return files, Excuse(run.Preflight, run.Params.Expand(template), err)
}

// Excuse returns the error of a search for a path, unless an earlier action has a hand in what a run would find.
func Excuse(p *engine.Preflight, path string, err error) error {
	if awaited := AwaitsFile(p, path, err != nil); awaited != nil && !storage.IsFault(err) {
		return awaited
	}
	return err
}

// AwaitsFile returns an [engine.Uncheckedf] if an earlier action would write a file that a path names, or may bring
// one that is missing.
func AwaitsFile(p *engine.Preflight, path string, missing bool) error {
	wanted := engine.WholePath(path)
	return p.Awaits(path, func(made engine.Product) bool {
		return made.AnyFile && missing || made.File != "" && mayMeet(wanted, made.File)
	})
}

// mayMeet reports whether two globs may name one file, or the first a folder that holds a file of the second.
func mayMeet(wanted, made string) bool {
	for more := true; more; {
		var name, other string
		var goesOn bool
		name, wanted, more = strings.Cut(wanted, "/")
		other, made, goesOn = strings.Cut(made, "/")
		if name == "**" || other == "**" {
			return true
		}
		if !MayBeAlike(name, other) || more && !goesOn {
			return false
		}
	}
	return true
}

// MayBeAlike reports whether two globs may match one name. Where both have wildcards, it goes by their two ends.
func MayBeAlike(a, b string) bool {
	if a == b || !isGlob(a) && !isGlob(b) {
		return a == b
	}
	if isGlob(a) && isGlob(b) {
		ends := func(glob string) (start, end string) {
			return glob[:strings.IndexAny(glob, wildcards)], glob[strings.LastIndexAny(glob, "*?[]")+1:]
		}
		aStart, aEnd := ends(a)
		bStart, bEnd := ends(b)
		return (strings.HasPrefix(aStart, bStart) || strings.HasPrefix(bStart, aStart)) &&
			(strings.HasSuffix(aEnd, bEnd) || strings.HasSuffix(bEnd, aEnd))
	}
	first, _ := path.Match(a, b) // a malformed glob is a plain name
	second, _ := path.Match(b, a)
	return first || second
}

package outputs

import (
	"cmp"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/storage"
)

// pattern tells which files an output's path could have named.
type pattern struct {
	// root is the part of the path before the first name with a hole, as it was written, and realRoot is where it
	// leads. Each is empty or ends in a separator.
	root, realRoot string
	// names holds the rest, a file or folder each.
	names []namePattern
}

type namePattern struct {
	// around holds the texts around the holes.
	around []string
	holes  []matcher
}

// matcher reports whether a text could stand in a hole.
type matcher func(text string) bool

// newPattern takes a path that has a [spec.Hole] for each matcher.
func newPattern(path string, holes []matcher) *pattern {
	remote := storage.Remote(path)
	separator := func(r rune) bool { return r == '/' || !remote && r == filepath.Separator }
	path = storage.Clean(path)
	fixed, _, _ := strings.Cut(path, spec.Hole)
	p := &pattern{root: fixed[:strings.LastIndexFunc(fixed, separator)+1]}
	p.realRoot = realPath(p.root)
	if !remote && !strings.HasSuffix(p.realRoot, string(filepath.Separator)) {
		p.realRoot += string(filepath.Separator)
	}
	for _, name := range strings.FieldsFunc(path[len(p.root):], separator) {
		if name != "." {
			around := strings.Split(name, spec.Hole)
			p.names, holes = append(p.names, namePattern{around, holes[:len(around)-1]}), holes[len(around)-1:]
		}
	}
	return p
}

// realPath returns the one path that a file has, whichever links lead to it.
func realPath(path string) string {
	if storage.Remote(path) {
		return "s3" + path[len("s3"):]
	}
	path = cmp.Or(path, ".")
	if real, err := realFolder(path); err == nil {
		return real
	}
	return path
}

// fixedLength grows as a pattern gets narrower.
func (p *pattern) fixedLength() int {
	length := len(p.realRoot)
	for _, name := range p.names {
		length += len("/") + len(strings.Join(name.around, ""))
	}
	return length
}

// matches reports whether the pattern could have named a file, whose path starts with a real root.
func (p *pattern) matches(path string) bool {
	rest, below := strings.CutPrefix(path, p.realRoot)
	if !storage.Remote(path) {
		rest = filepath.ToSlash(rest)
	}
	return below && slices.EqualFunc(p.names, strings.Split(rest, "/"), namePattern.matches)
}

func (n namePattern) matches(name string) bool {
	rest, found := strings.CutPrefix(name, n.around[0])
	if !found {
		return false
	}
	// reached says at which offsets the next hole can start. Trying each in turn would multiply with every hole.
	reached := make([]bool, len(rest)+1)
	reached[0] = true
	for i, fits := range n.holes {
		next, after := make([]bool, len(reached)), n.around[i+1]
		for end := range reached {
			for start := 0; start <= end && strings.HasPrefix(rest[end:], after); start++ {
				if reached[start] && fits(rest[start:end]) {
					next[end+len(after)] = true
					break
				}
			}
		}
		reached = next
	}
	return reached[len(rest)]
}

// walk visits the regular files that the names match below a folder. It gives their paths from the root.
func (p *pattern) walk(below string, names []namePattern, visit func(path string, info fs.FileInfo)) error {
	candidates := names[0].around
	if len(names[0].holes) > 0 {
		entries, err := os.ReadDir(p.realRoot + below)
		if err != nil && !storage.IsAbsent(err) {
			return err
		}
		candidates = nil
		for _, entry := range entries {
			if names[0].matches(entry.Name()) && !isStaging(entry.Name()) {
				candidates = append(candidates, entry.Name())
			}
		}
	}
	for _, name := range candidates {
		info, err := os.Stat(p.realRoot + below + name)
		switch {
		case storage.IsAbsent(err):
		case err != nil:
			return err
		case len(names) == 1 && info.Mode().IsRegular():
			visit(below+name, info)
		case len(names) > 1 && info.IsDir():
			if err := p.walk(below+name+string(filepath.Separator), names[1:], visit); err != nil {
				return err
			}
		}
	}
	return nil
}

// matcherFor returns the matcher that accepts exactly the escaped forms of some values.
func (p place) matcherFor(isValue func(string) bool) matcher {
	return func(text string) bool {
		value, err := url.PathUnescape(text)
		switch {
		case text == p.escape(""):
			value = ""
		case err != nil || p.escape(value) != strings.ReplaceAll(text, "=", "%3D"): // 0.1.0 left = as it was
			return false
		}
		return isValue(value)
	}
}

// matchers returns one for each hole of the path.
func (n *Namer) matchers() (holes []matcher) {
	types := n.output.HoleTypes
	for i, kind := range n.output.Holes {
		at := placeOf(n.around, i)
		switch kind {
		case spec.CopyHole:
			holes = append(holes, isWhole)
		case spec.PartitionHole:
			names := n.run.PartitionNames(n.step)
			holes = append(holes, at.matcherFor(func(name string) bool {
				number, numbered := strings.CutPrefix(name, "Partition-")
				return numbered && isWhole(number) || slices.Contains(names, name)
			}))
		case spec.FieldHole:
			isValue := at.matcherFor(textOfKind(types[0].Kind))
			types = types[1:]
			holes = append(holes, func(text string) bool {
				return text == at.escape(spec.NullValue) || text == "_null" || isValue(text) // as 0.1.0 named a null
			})
		}
	}
	return holes
}

// textOfKind returns the test for the default text of a kind of value.
func textOfKind(kind spec.Kind) func(string) bool {
	switch kind {
	case spec.Bool:
		return func(text string) bool { return text == "true" || text == "false" }
	case spec.Int:
		return func(text string) bool { return isWhole(strings.TrimPrefix(text, "-")) }
	case spec.Float, spec.Decimal:
		return func(text string) bool { return shaped(strings.TrimPrefix(text, "-"), "0", "0.e+-") }
	case spec.Date:
		return isDate
	case spec.Timestamp:
		return func(text string) bool { return shaped(text, "0000-00-00 00:00:00", "0.:+-Z") }
	}
	return func(string) bool { return true }
}

func isDate(text string) bool { return shaped(text, "0000-00-00", "") }

func isWhole(text string) bool { return text == "0" || shaped(text, "0", "0") && text[0] != '0' }

// shaped reports whether a text has a start, and then only some characters. In both, 0 stands for any digit.
func shaped(text, start, characters string) bool {
	shape := strings.Map(func(r rune) rune {
		if '0' <= r && r <= '9' {
			return '0'
		}
		return r
	}, text)
	rest, found := strings.CutPrefix(shape, start)
	return found && strings.Trim(rest, characters) == ""
}

// clockMatchers has the built-in parameters that give a path other names in other runs.
var clockMatchers = map[string]matcher{
	"run.date": isDate,
	"run.time": func(text string) bool { return shaped(text, "000000", "") },
	"run.id":   func(text string) bool { return text != "" },
}

// pattern returns what the path could have named with this run's parameters. With anyRun, it could have had another
// clock and id.
func (n *Namer) pattern(anyRun bool) *pattern {
	var holes []matcher
	var around []string
	own := n.matchers()
	for i, template := range strings.Split(n.output.Path, spec.Hole) {
		if i > 0 {
			holes = append(holes, own[i-1])
		}
		around = append(around, spec.Expand(template, func(name string) string {
			if !anyRun || clockMatchers[name] == nil {
				return n.run.Params.Text(name)
			}
			holes = append(holes, clockMatchers[name])
			return spec.Hole
		}))
	}
	return newPattern(strings.Join(around, spec.Hole), holes)
}

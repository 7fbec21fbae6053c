package load

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/internal/lists"
)

// Path reads a YAML file, a CUE file, or a folder that holds a CUE package. It
// returns nil, having said why, if there is no tree to be had. A tree that
// comes with errors is Broken where they are.
//
// A CUE file with a package clause is read together with those files of its
// folder and package that hold only #definitions and _hidden fields. Other
// pipelines may therefore stand beside it.
func Path(path string, diags *diag.List) *Node {
	r := &reporter{diags: diags}
	if isFolder(path) || strings.EqualFold(filepath.Ext(path), ".cue") {
		if !passesTrial(path, r) {
			return nil
		}
		return readCUE(path, r)
	}
	return readAlone(path, r)
}

// RealPath returns the one path that a file has, whichever links lead to it.
func RealPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	absolute, _ := filepath.Abs(path) // without a working directory, no file was read
	return absolute
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func readCUE(path string, r *reporter) *Node {
	switch {
	case isFolder(path):
		return newCUEReader(path, path, r).folder()
	case filepath.Ext(path) == ".cue":
		return newCUEReader(path, filepath.Dir(path), r).fileAndNeighbours(path)
	}
	return readAlone(path, r) // CUE's own loader does not know .CUE
}

func readAlone(path string, r *reporter) *Node {
	text, ok := readFile(path, r)
	if !ok {
		return nil
	}
	return Bytes(path, text, r.diags)
}

// Bytes reads a definition from memory, as YAML or CUE according to the extension of its name. It opens no file, so
// CUE can import only its standard library, and is held to no limit of time or memory.
func Bytes(name string, text []byte, diags *diag.List) *Node {
	r := &reporter{diags: diags}
	extension := strings.ToLower(filepath.Ext(name))
	if extension != ".yaml" && extension != ".yml" && extension != ".cue" {
		r.errorf(whole(name), diag.Unreadable, "this is neither a YAML nor a CUE file").
			Fixf("name a .yaml, .yml or .cue file, or a folder that holds a CUE package")
		return nil
	}
	f := decode(name, text, r)
	switch {
	case f == nil:
		return nil
	case extension == ".cue":
		return newCUEReader(name, "", r).alone(f)
	default:
		return readYAML(f, r)
	}
}

// Positions reads YAML or JSON that another reader has judged, only to learn where its values stand. It is nil if the
// text is more than this package can read.
func Positions(source *diag.Source) *Node {
	return readYAML(newFile(source), &reporter{diags: new(diag.List)})
}

// whole is the position of a file as a whole.
func whole(name string) diag.Pos { return diag.Pos{Source: &diag.Source{Name: name}} }

// readFile reads a file, stopping just past the size limit.
func readFile(path string, r *reporter) (text []byte, ok bool) {
	f, err := os.Open(path)
	if err == nil {
		text, err = io.ReadAll(io.LimitReader(f, maxBytes+1))
		err = errors.Join(err, f.Close())
	}
	if err != nil {
		reportUnreadable(path, err, r)
	}
	return text, err == nil
}

func reportUnreadable(path string, err error, r *reporter) {
	if errors.Is(err, fs.ErrNotExist) {
		d := r.errorf(whole(path), diag.Unreadable, "there is no such file or folder").Fixf("check the path")
		beside, _ := filepath.Glob(filepath.Join(filepath.Dir(path), "*"))
		if near, ok := diag.Nearest(filepath.Base(path), lists.Map(beside, filepath.Base)); ok {
			d.Fixf("did you mean %q?", filepath.Join(filepath.Dir(path), near))
		}
		return
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	r.errorf(whole(path), diag.Unreadable, "this cannot be read: %v", err).Fixf("check the path and its permissions")
}

// decode returns the text as a file, less any byte-order mark, or nil if it is
// too large or is not plain UTF-8.
func decode(name string, text []byte, r *reporter) *file {
	if len(text) > maxBytes {
		r.errorf(whole(name), diag.TooLarge, "the definition is larger than %d MiB", maxBytes>>20).Fixf(shrinkFix)
		return nil
	}
	if bytes.HasPrefix(text, []byte("\xFF\xFE")) || bytes.HasPrefix(text, []byte("\xFE\xFF")) {
		r.errorf(whole(name), diag.Syntax, "the file is in UTF-16").Fixf("save it as UTF-8")
		return nil
	}
	text = bytes.TrimPrefix(text, []byte("\uFEFF"))
	f := newFile(&diag.Source{Name: name, Text: text})
	for i := 0; i < len(text); {
		c, size := utf8.DecodeRune(text[i:])
		if c == utf8.RuneError && size == 1 {
			r.errorf(f.pos(i), diag.Syntax, "the byte 0x%02X is not UTF-8", text[i]).Fixf("save the file as UTF-8")
			return nil
		}
		if isInvisible(c) {
			r.errorf(f.pos(i), diag.Syntax, "the invisible character %U is not allowed", c).
				Fixf(`delete it, or write it as \u%04X inside double quotes`, c)
			return nil
		}
		i += size
	}
	return f
}

// isInvisible reports whether c is a control character, or one that YAML takes
// for a line end though editors do not.
func isInvisible(c rune) bool {
	switch c {
	case '\t', '\n', '\r':
		return false
	case '\u2028', '\u2029', '\uFEFF', '\uFFFE', '\uFFFF':
		return true
	}
	return c < ' ' || 0x7F <= c && c < 0xA0
}

// The limits of a definition.
const (
	maxBytes  = 10 << 20  // of a file, and of all its text once aliases are expanded
	maxValues = 1_000_000 // once aliases are expanded
	maxDepth  = 100
	maxErrors = 200 // reported by one reading or one check

	// Of evaluating CUE.
	maxTime   = 10 * time.Second
	maxMemory = 1 << 30
)

const (
	shrinkFix = "split it into several pipelines, and keep data in files of its own"
	depthFix  = "flatten it, and check that no alias or reference stands inside the value it names"
)

// A reporter adds errors to a list until there are more than anyone would read.
type reporter struct {
	diags  *diag.List
	errors int
}

func (r *reporter) errorf(pos diag.Pos, code diag.Code, format string, args ...any) *diag.Diagnostic {
	r.errors++
	if r.errors <= maxErrors {
		return r.diags.Errorf(pos, code, format, args...)
	}
	if r.errors == maxErrors+1 {
		r.diags.Errorf(pos, diag.TooLarge, "there are more than %d mistakes, and the rest are not shown", maxErrors).
			Fixf("correct these and check again")
	}
	return &diag.Diagnostic{}
}

// A budget stops a tree from growing past the limits, as a small file can make
// it do through aliases or references.
type budget struct {
	values, bytes int
	exceeded      bool
}

// spend accounts for one more value, and reports whether it fits.
func (b *budget) spend(pos diag.Pos, depth, bytes int, r *reporter) bool {
	b.values++
	b.bytes += bytes
	switch {
	case b.exceeded:
	case depth > maxDepth:
		reportTooDeep(pos, r)
	case b.values > maxValues:
		r.errorf(pos, diag.TooLarge, "the definition expands to more than %d values", maxValues).
			Fixf("repeat less through aliases and references, or " + shrinkFix)
	case b.bytes > maxBytes:
		r.errorf(pos, diag.TooLarge, "the definition expands to more than %d MiB", maxBytes>>20).
			Fixf("repeat less through aliases and references, or " + shrinkFix)
	default:
		return true
	}
	b.exceeded = true
	return false
}

func reportTooDeep(pos diag.Pos, r *reporter) {
	r.errorf(pos, diag.TooLarge, "the definition is nested more than %d deep", maxDepth).Fixf(depthFix)
}

func reportEmpty(f *file, r *reporter) {
	r.errorf(f.pos(0), diag.Syntax, "the definition is empty").Fixf("write one here, or start from `sluice init`")
}

package load

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/cuecontext"
	cueload "cuelang.org/go/cue/load"
	"cuelang.org/go/cue/parser"
	"cuelang.org/go/cue/token"
	"cuelang.org/go/mod/modfile"
	"cuelang.org/go/mod/module"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/internal/lists"
)

// A cueReader evaluates the files of one CUE definition.
type cueReader struct {
	*reporter
	budget
	index
	definition string           // the path of the file or the folder, as the user named it
	dir        string           // as the user named it; empty when no file may be opened
	files      map[string]*file // by the name that CUE knows; nil for a file that was refused
	ownFiles   []*ast.File      // the main one first
	home       *file            // where an error with no position of its own goes
}

func newCUEReader(definition, dir string, r *reporter) *cueReader {
	names := index{values: map[string][]ast.Node{}, used: map[string]bool{}}
	return &cueReader{reporter: r, index: names, definition: definition, dir: dir, files: map[string]*file{}}
}

// alone reads a file that has no folder.
func (c *cueReader) alone(f *file) *Node {
	c.files[f.source.Name] = f
	if !c.add(f.source.Name) {
		return nil
	}
	c.inspect(c.ownFiles[0], f)
	return c.evaluate(func(ctx *cue.Context) (cue.Value, error) { return ctx.BuildFile(c.ownFiles[0]), nil })
}

// folder reads the package in a folder.
func (c *cueReader) folder() *Node {
	names := c.filesOfFolder()
	if len(names) == 0 && c.errors == 0 {
		c.errorf(whole(c.dir), diag.Unreadable, "this folder holds no .cue file").
			Fixf("name a .yaml, .yml or .cue file, or a folder that holds a CUE package")
	}
	for _, name := range names {
		c.add(name)
	}
	if c.errors > 0 {
		return nil
	}
	for _, own := range c.ownFiles {
		if name := own.PackageName(); name == "" || name != c.ownFiles[0].PackageName() {
			c.errorf(c.files[own.Filename].pos(0), diag.Syntax,
				"the .cue files of this folder are not all in one package").
				Fixf("start each with the same `package NAME`, or name one file instead of the folder")
			return nil
		}
	}
	return c.load(".")
}

// fileAndNeighbours reads a file together with the definitions beside it.
func (c *cueReader) fileAndNeighbours(path string) *Node {
	main := absolute(path)
	if !c.add(main) {
		return nil
	}
	if pkg := c.ownFiles[0].PackageName(); pkg != "" {
		for _, name := range c.filesOfFolder() {
			if name != main && sharedPackage(name) == pkg {
				c.add(name)
			}
		}
	}
	if c.errors > 0 {
		return nil
	}
	args := lists.Map(c.ownFiles, func(own *ast.File) string { return "./" + filepath.Base(own.Filename) })
	return c.load(args...)
}

// filesOfFolder lists the files that CUE would count as part of a package.
func (c *cueReader) filesOfFolder() []string {
	entries, err := os.ReadDir(c.dir)
	if err != nil {
		reportUnreadable(c.dir, err, c.reporter)
	}
	var names []string
	dir := absolute(c.dir)
	for _, entry := range entries {
		stem, isCUE := strings.CutSuffix(entry.Name(), ".cue")
		ignored := strings.IndexAny(stem, "._") == 0 || strings.HasSuffix(stem, "_test") ||
			strings.HasSuffix(stem, "_tool")
		if isCUE && !ignored && !entry.IsDir() {
			names = append(names, filepath.Join(dir, entry.Name()))
		}
	}
	return names
}

// fileState identifies the contents of a file without reading it.
type fileState struct {
	name           string
	size, modified int64
}

// sharedPackages maps a fileState to the result of sharedPackage, or each of a folder's definitions would parse all
// the others.
var sharedPackages sync.Map

// sharedPackage returns the package of a file that yields no data of its own, and else "". It goes by what parses of a
// file with mistakes, so that one broken pipeline does not fail those beside it.
func sharedPackage(name string) string {
	info, err := os.Stat(name)
	if err != nil {
		return ""
	}
	state := fileState{name, info.Size(), info.ModTime().UnixNano()}
	if pkg, ok := sharedPackages.Load(state); ok {
		return pkg.(string)
	}
	var pkg string
	text, _ := readFile(name, &reporter{diags: new(diag.List)})
	syntax, _ := parser.ParseFile(name, string(text))
	if syntax != nil && !slices.ContainsFunc(syntax.Decls, yieldsData) {
		pkg = syntax.PackageName()
	}
	sharedPackages.Store(state, pkg)
	return pkg
}

func yieldsData(decl ast.Decl) bool {
	switch decl := decl.(type) {
	case *ast.Field:
		label, ok := decl.Label.(*ast.Ident)
		return !ok || strings.IndexAny(label.Name, "#_") != 0
	case *ast.EmbedDecl, *ast.Comprehension:
		return true
	}
	return false
}

// add parses one of the definition's own files.
func (c *cueReader) add(name string) bool {
	f := c.open(name)
	if f == nil {
		return false
	}
	if c.home == nil {
		c.home = f
	}
	syntax, err := parser.ParseFile(name, f.source.Text)
	if err != nil {
		c.reportSyntax(err)
		return false
	}
	c.ownFiles = append(c.ownFiles, syntax)
	return true
}

// open returns the file that CUE knows by a name, or nil.
func (c *cueReader) open(name string) *file {
	f, known := c.files[name]
	if known || c.dir == "" || !filepath.IsAbs(name) {
		return f
	}
	shown := name
	if relative, err := filepath.Rel(absolute(c.dir), name); err == nil {
		shown = filepath.Join(c.dir, relative)
	}
	if text, ok := readFile(shown, c.reporter); ok {
		f = decode(shown, text, c.reporter)
	}
	if f != nil && c.isShared(name) {
		f.source.UsedBy = c.definition
	}
	c.files[name] = f
	return f
}

// isShared reports whether a file is none of the definition's own: neither the file itself, nor one in its folder if
// the definition is a folder.
func (c *cueReader) isShared(name string) bool {
	own := absolute(c.definition)
	return name != own && filepath.Dir(name) != own
}

func absolute(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		return abs
	}
	return path
}

// load evaluates files or a package, with their imports.
func (c *cueReader) load(args ...string) *Node {
	var parsing sync.Mutex
	config := &cueload.Config{
		Dir:                 absolute(c.dir),
		Registry:            offline{},
		AcceptLegacyModules: true,
		// Imported files get the same limits as the others, and the same text as their diagnostics show.
		ParseFile: func(name string, _ any, config parser.Config) (*ast.File, error) {
			parsing.Lock()
			defer parsing.Unlock()
			f := c.open(name)
			if f == nil {
				return nil, errRefused
			}
			syntax, err := parser.ParseFile(name, f.source.Text, config)
			if err == nil {
				c.inspect(syntax, f)
			}
			return syntax, err
		},
	}
	return c.evaluate(func(ctx *cue.Context) (cue.Value, error) {
		instance := cueload.Instances(args, config)[0]
		if instance.Err != nil {
			return cue.Value{}, instance.Err
		}
		return ctx.BuildInstance(instance), nil
	})
}

// inspect reads in a file's syntax what its value will no longer show.
func (c *cueReader) inspect(syntax *ast.File, f *file) {
	c.index.add(syntax)
	c.refuseDates(syntax, f)
}

// evaluate builds the value and returns its tree.
func (c *cueReader) evaluate(build func(*cue.Context) (cue.Value, error)) (root *Node) {
	defer func() {
		// The evaluator is known to panic on some odd programs.
		if recover() != nil {
			c.errorf(c.home.pos(0), diag.Evaluation, "CUE failed while evaluating this definition").Fixf(vetFix)
			root = nil
		}
	}()
	value, err := build(cuecontext.New())
	if err != nil {
		if c.errors == 0 {
			c.reportLoad(err)
		}
		return nil
	}
	// The walk comes first because it stops at the limits, and validation does not.
	files := lists.Map(c.ownFiles, func(own *ast.File) ast.Node { return own })
	root = c.node(value, files, &Node{pos: c.home.pos(0), file: c.home}, 0)
	if !c.exceeded {
		c.reportEvaluation(value, value.Validate(cue.Concrete(true)))
	}
	if c.errors == 0 && root.IsMap() && len(root.entries) == 0 {
		reportEmpty(c.home, c.reporter)
	}
	if c.errors > 0 {
		return nil
	}
	return root
}

// locate finds the first of the positions that is in a file of the user's.
func (c *cueReader) locate(positions ...token.Pos) (diag.Pos, *file) {
	for _, p := range positions {
		if !p.IsValid() {
			continue
		}
		if f := c.open(p.Filename()); f != nil {
			return f.pos(p.Offset()), f
		}
	}
	return diag.Pos{}, nil
}

var (
	errRefused = errors.New("the file was refused")
	errOffline = errors.New("modules are not downloaded")
)

// offline is a module registry that has nothing, so that checking a definition never touches the network.
type offline struct{}

func (offline) ModFile(context.Context, module.Version) (*modfile.File, error) {
	return nil, errOffline
}

func (offline) Fetch(context.Context, module.Version) (module.SourceLoc, error) {
	return module.SourceLoc{}, errOffline
}

func (offline) ModuleVersions(context.Context, string) ([]string, error) { return nil, errOffline }

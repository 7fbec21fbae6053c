package compiler

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/internal/credentials"
	"github.com/sluice-etl/sluice/compiler/internal/expr"
	"github.com/sluice-etl/sluice/compiler/internal/load"
	"github.com/sluice-etl/sluice/compiler/internal/lower"
	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/internal/lists"
	"github.com/sluice-etl/sluice/runtime/spec"
)

var projectFiles = []string{"sluice-project.yaml", "sluice-project.cue"}

// IsProjectFile reports whether a path names the file that holds what a project's definitions share.
func IsProjectFile(path string) bool { return slices.Contains(projectFiles, filepath.Base(path)) }

// ProjectOf returns the folder of a definition's project: the nearest that has a project file, up to the top of a git
// repository, and else the definition's own.
func ProjectOf(definition string) string {
	own := folderOf(definition)
	for dir := own; ; dir = filepath.Join(dir, "..") {
		if projectFileIn(dir) != "" {
			return dir
		}
		absolute, err := filepath.Abs(dir)
		if err != nil || absolute == filepath.Dir(absolute) || exists(filepath.Join(dir, ".git")) {
			return own
		}
	}
}

// folderOf returns the folder of a definition, which is itself a folder if it is a CUE package.
func folderOf(definition string) string {
	if info, err := os.Stat(definition); err == nil && info.IsDir() {
		return filepath.Clean(definition)
	}
	return filepath.Dir(definition)
}

func projectFileIn(dir string) string {
	for _, name := range projectFiles {
		if path := filepath.Join(dir, name); exists(path) {
			return path
		}
	}
	return ""
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// project holds what its file declares, which is nil if there is none.
type project struct {
	home     string
	declared *load.Node
	trees    map[*plan.Pipeline]*load.Node
}

func (p project) lowering(definition *load.Node, diags *diag.List) *lower.Pipeline {
	lowered := lowering(definition, diags)
	if p.trees != nil {
		p.trees[lowered.Plan] = definition
	}
	return lowered
}

func loadProject(definition, home string, diags *diag.List) project {
	found := ProjectOf(definition)
	p := project{home: cmp.Or(home, found)}
	if path := cmp.Or(projectFileIn(p.home), projectFileIn(found)); path != "" {
		p.declared = loadProjectFile(path, diags)
	}
	return p
}

func loadProjectFile(path string, diags *diag.List) *load.Node {
	declared := load.Path(path, diags)
	load.NewSchema().Check(declared, "#Project", diags)
	credentials.Check(declared, nil, diags)
	new(expr.Builder).Declare(declared.Get("functions"), diags)
	return declared
}

// lend adds to a definition those of the project's declarations that it uses and does not make itself, so that a
// binary asks for no password that it does not need. It returns the names of the parameters that it has added.
func (p project) lend(definition *load.Node, alsoUsed []string) (params []string) {
	if p.declared == nil {
		return nil
	}
	p.lendFunctions(definition)
	for _, section := range [][2]string{{"connections", "connection"}, {"partition_schemas", "schema"}} {
		named := map[string]bool{}
		definition.Scalars("", func(key, text string) { named[text] = named[text] || key == section[1] })
		own := definition.Get(section[0])
		wanted := func(e load.Entry) bool { return named[e.Key] && !own.Has(e.Key) }
		lent := lists.Filter(p.declared.Get(section[0]).Entries(), wanted)
		definition.SetEntries(section[0], append(lent, own.Entries()...))
	}

	// A default sees only the parameters above it, so each that is lent goes just before the first that needs it.
	own := definition.Get("params")
	var entries []load.Entry
	var need func(names []string)
	need = func(names []string) {
		for _, e := range p.declared.Get("params").Entries() {
			if slices.Contains(names, e.Key) && !own.Has(e.Key) && !slices.Contains(params, e.Key) {
				params = append(params, e.Key)
				need(paramsUsedBy(e.Value))
				entries = append(entries, e)
			}
		}
	}
	for _, e := range own.Entries() {
		need(paramsUsedBy(e.Value))
		entries = append(entries, e)
	}
	need(append(paramsUsedBy(definition), alsoUsed...))
	definition.SetEntries("params", entries)
	return params
}

var paramCall = regexp.MustCompile(`(?i)\bparam\s*\(\s*["']([^"']+)`)

func paramsUsedBy(n *load.Node) (names []string) {
	n.Scalars("", func(_, text string) {
		for piece := range spec.Pieces(text) {
			if piece.IsName {
				names = append(names, piece.Text)
			}
		}
		for _, call := range paramCall.FindAllStringSubmatch(text, -1) {
			names = append(names, call[1])
		}
	})
	return names
}

func (p project) runConfigs() (configs []spec.RunConfig) {
	for _, e := range p.declared.Get("run_configs").Entries() {
		configs = append(configs, spec.RunConfig{
			Name: e.Key, Threads: e.Value.Get("threads").Text(), RowSetSize: e.Value.Get("row_set_size").Text(),
			Memory: e.Value.Get("memory").Text(),
		})
	}
	return configs
}

// locate finds a definition or a fragment that another names.
func (p project) locate(folder string, file *load.Node, diags *diag.List) (path string, ok bool) {
	path, inHome := strings.CutPrefix(file.Text(), "${PROJECT_HOME}/")
	if inHome {
		folder = p.home
	}
	if strings.Contains(path, "${") {
		diags.Errorf(file.Pos(), diag.BadValue,
			"the definition is compiled into the binary, so a parameter cannot choose it").
			Fixf("name one file; a workflow can choose between two actions with check")
		return "", false
	}
	if path = filepath.FromSlash(path); !filepath.IsAbs(path) {
		path = filepath.Join(folder, path)
	}
	if exists(path) {
		return path, true
	}
	d := diags.Errorf(file.Pos(), diag.Unreadable, "there is no file %s", path).
		Fixf("the path starts at this file's folder, or at ${PROJECT_HOME}/")
	entries, _ := os.ReadDir(filepath.Dir(path)) // without the folder there is nothing to suggest
	if near, ok := diag.Nearest(filepath.Base(path), lists.Map(entries, os.DirEntry.Name)); ok {
		d.Fixf("did you mean %q?", near)
	}
	return "", false
}

package toolchain

import (
	"cmp"
	"context"
	"fmt"
	"go/version"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"

	"github.com/sluice-etl/sluice/internal/interrupt"
)

// UserFolder holds the modules of the user's functions within a generated one, each under its module path.
const UserFolder = "functions"

func userModules(files map[string][]byte) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(files)), func(name string) bool {
		return !strings.HasPrefix(name, UserFolder+"/") || path.Base(name) != "go.mod"
	})
}

// requireUserModules makes the go.mod and go.sum of a generated module cover those of the user's. Where two want the
// same library, the later version serves both, as it does anywhere in Go.
func requireUserModules(files map[string][]byte) error {
	names := userModules(files)
	if len(names) == 0 {
		return nil
	}
	own, err := modfile.Parse("go.mod", files["go.mod"], nil)
	if err != nil {
		return err
	}
	sums := strings.Split(string(files["go.sum"]), "\n")
	for _, name := range names {
		theirs, err := modfile.Parse(name, files[name], nil)
		if err != nil {
			return err
		}
		if err := mergeModule(own, theirs, "./"+path.Dir(name)); err != nil {
			return err
		}
		sums = append(sums, strings.Split(string(files[path.Dir(name)+"/go.sum"]), "\n")...)
	}
	own.SortBlocks()
	own.Cleanup()
	files["go.mod"] = modfile.Format(own.Syntax)
	slices.Sort(sums)
	files["go.sum"] = []byte(strings.TrimSpace(strings.Join(slices.Compact(sums), "\n")) + "\n")
	return nil
}

func mergeModule(own, theirs *modfile.File, folder string) error {
	require := func(wanted module.Version) {
		at := slices.IndexFunc(own.Require, func(r *modfile.Require) bool { return r.Mod.Path == wanted.Path })
		if at < 0 || semver.Compare(own.Require[at].Mod.Version, wanted.Version) < 0 {
			_ = own.AddRequire(wanted.Path, wanted.Version) // it has no way to fail
		}
	}
	name := theirs.Module.Mod.Path
	_, major, _ := module.SplitPathVersion(name)
	require(module.Version{Path: name, Version: cmp.Or(module.PathMajorPrefix(major), "v0") + ".0.0"})
	for _, r := range theirs.Require {
		require(r.Mod)
	}
	for _, r := range theirs.Replace {
		if r.New.Version == "" { // that folder is among the user's modules
			continue
		}
		if slices.ContainsFunc(own.Replace, func(o *modfile.Replace) bool { return o.Old == r.Old && o.New != r.New }) {
			return fmt.Errorf("the Go modules of two functions replace %s in different ways; make them agree", r.Old.Path)
		}
		if err := own.AddReplace(r.Old.Path, r.Old.Version, r.New.Path, r.New.Version); err != nil {
			return err
		}
	}
	if theirs.Go != nil && goIsOlder(own.Go.Version, theirs.Go.Version) {
		if err := own.AddGoStmt(theirs.Go.Version); err != nil {
			return err
		}
	}
	return own.AddReplace(name, "", folder, "")
}

// Generate is [WriteModule] for a module that is to be handed over. Only one with libraries of the user's needs Go.
func Generate(ctx context.Context, dir string, files map[string][]byte) error {
	if err := WriteModule(dir, files); err != nil || !hasLibraries(files) {
		return err
	}
	tool, err := findGo(ctx, Options{}.withDefaults())
	if err != nil {
		return err
	}
	return tool.reconcile(ctx, dir)
}

func hasLibraries(files map[string][]byte) bool {
	return slices.ContainsFunc(userModules(files), func(name string) bool {
		return strings.Contains(string(files[name]), "require")
	})
}

// reconcile has Go raise the versions in a module, if a library of one side needs a later one than the other lists.
func (g *goCommand) reconcile(ctx context.Context, dir string) error {
	if _, err := g.run(ctx, dir, "list", "-deps", "."); err == nil {
		return nil
	}
	if output, err := g.run(ctx, dir, "list", "-mod=mod", "-deps", "-f={{/**/}}", "."); err != nil {
		return cmp.Or(context.Cause(ctx), explainFailure(cmp.Or(output, err.Error())))
	}
	return nil
}

// Inspection is what the go command says about a package of the user's.
type Inspection struct {
	// Failed says that it does not compile. Output then holds the errors, and else the compiler's escape analysis.
	Failed bool
	Output string
	// Sources gives the Go files of the package and of each that it imports, by import path.
	Sources map[string][]string
}

// Inspect compiles a package within its own module, which is a folder among the files. It does so for one platform
// wherever it runs, so that the generated code is the same on any machine. The sources last until use returns.
func Inspect(ctx context.Context, files map[string][]byte, folder, importPath string, use func(Inspection)) error {
	tool, err := findGo(ctx, Options{OS: "linux", Arch: "amd64"})
	if err != nil {
		return err
	}
	dir, remove, err := interrupt.TempDir("", "sluice-check-")
	if err != nil {
		return err
	}
	defer remove()
	if err := writeFiles(dir, files); err != nil {
		return err
	}
	dir += "/" + folder
	const format = "-f={{.ImportPath}}{{range .GoFiles}}\t{{$.Dir}}/{{.}}{{end}}"
	listing, err := tool.run(ctx, dir, "list", "-deps", "-e", format, importPath)
	found := Inspection{Output: listing, Sources: map[string][]string{}}
	if err == nil {
		found.Output, err = tool.run(ctx, dir, "build", "-gcflags=-m", "-o", os.DevNull, importPath)
	}
	if found.Failed = err != nil; found.Failed {
		found.Output = cmp.Or(found.Output, err.Error())
	}
	for line := range strings.Lines(listing) {
		fields := strings.Split(strings.TrimSpace(line), "\t")
		found.Sources[fields[0]] = fields[1:]
	}
	use(found)
	return nil
}

func goIsOlder(a, b string) bool { return version.Compare("go"+a, "go"+b) < 0 }

package layers

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const (
	module   = "github.com/sluice-etl/sluice/"
	jennifer = "github.com/dave/jennifer"
	awsSDK   = "github.com/aws"
)

// graph maps each package to its imports. Our own packages go by "./" and their folder.
type graph map[string][]string

func load(t *testing.T, system string) graph {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "go", "list", "-deps", "-f", `{{.ImportPath}} {{join .Imports " "}}`, module+"...")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system)
	output, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		t.Fatalf("go list: %s", exit.Stderr)
	} else if err != nil {
		t.Fatal(err)
	}
	g := graph{}
	for line := range strings.Lines(strings.ReplaceAll(string(output), module, "./")) {
		names := strings.Fields(line)
		g[names[0]] = names[1:]
	}
	return g
}

// dependOnSource lists every folder, since the test cache does not know what go list reads.
func dependOnSource(t *testing.T) {
	t.Helper()
	err := filepath.WalkDir("../..", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != "../.." && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func within(name string, trees []string) bool {
	return slices.ContainsFunc(trees, func(tree string) bool { return name == tree || strings.HasPrefix(name, tree+"/") })
}

// chainTo returns a shortest chain of imports from a package into one of the trees, or nil.
func (g graph) chainTo(from string, trees []string) []string {
	seen := map[string]bool{from: true}
	for chains := [][]string{{from}}; len(chains) > 0; chains = chains[1:] {
		chain := chains[0]
		last := chain[len(chain)-1]
		if within(last, trees) {
			return chain
		}
		for _, next := range g[last] {
			if !seen[next] {
				seen[next] = true
				chains = append(chains, append(slices.Clone(chain), next))
			}
		}
	}
	return nil
}

func TestLayers(t *testing.T) {
	dependOnSource(t)
	frontEnd := []string{"./compiler", "./schema", "cuelang.org", "gopkg.in/yaml.v3", "go.yaml.in", "github.com/expr-lang"}
	rules := []struct {
		why         string
		trees, deny []string
	}{
		{
			"the runtime is all that a binary links",
			[]string{"./runtime"},
			append([]string{"./codegen", "./internal", "./templates", "./cmd", jennifer}, frontEnd...),
		},
		{"code is generated from the plan alone", []string{"./codegen"}, frontEnd},
		{
			"a workflow links only the actions that it has",
			[]string{"./runtime/workflow"},
			[]string{"net/http", "crypto/tls", "./runtime/database", "./runtime/mail", "./runtime/webhook"},
		},
		{"a pipeline links no workflow", []string{"./runtime/cli", "./runtime/handover", "./runtime/database"}, []string{"./runtime/workflow"}},
		{
			"a binary that handles only CSV stays small",
			[]string{"./runtime/cli", "./runtime/csv"},
			[]string{
				"net/http", "html/template", "text/template", "database/sql", "time/tzdata",
				"golang.org/x/text/encoding/charmap", "golang.org/x/text/encoding/htmlindex", "golang.org/x/text/encoding/ianaindex",
				"./runtime/charset", "./runtime/zone", "./runtime/json", "./runtime/parquet", "./runtime/xlsx",
				"./runtime/unpack", "archive/zip", "compress/bzip2", "github.com/klauspost/compress/zstd",
				"github.com/parquet-go", "github.com/xuri", "github.com/jackc", "github.com/go-sql-driver", "modernc.org",
			},
		},
	}
	for _, system := range []string{"linux", "darwin", "windows"} {
		g := load(t, system)
		names := slices.Sorted(maps.Keys(g))
		for _, rule := range rules {
			for _, tree := range rule.trees {
				if !slices.ContainsFunc(names, func(name string) bool { return within(name, []string{tree}) }) {
					t.Errorf("%s: there is no package in %s to check", system, tree)
				}
			}
			for _, name := range names {
				if !within(name, rule.trees) {
					continue
				}
				if chain := g.chainTo(name, rule.deny); chain != nil {
					t.Errorf("%s: %s, but %s", system, rule.why, strings.Join(chain, " imports "))
				}
			}
		}
		for _, name := range names {
			if within(name, []string{"./runtime", "./cmd"}) && name != "./runtime/s3" {
				if chain := g.chainTo(name, []string{awsSDK}); chain != nil {
					t.Errorf("%s: only generated code links the S3 client, but %s", system, strings.Join(chain, " imports "))
				}
			}
			if within(name, []string{"."}) && !within(name, []string{"./codegen"}) && slices.Contains(g[name], jennifer+"/jen") {
				t.Errorf("%s: only codegen writes Go, but %s imports jennifer", system, name)
			}
		}
	}
}

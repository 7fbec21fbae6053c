package sluice

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

var (
	repository = os.DirFS(".")

	fencedCode = regexp.MustCompile("(?ms)^ *```.*?^ *```$")
	inlineCode = regexp.MustCompile("``.+?``|`[^`\n]+`")
	link       = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading    = regexp.MustCompile(`(?m)^#+ +(.+)$`)
	notInSlug  = regexp.MustCompile(`[^\pL\pN_ -]`)
)

func read(t *testing.T, name string) string {
	t.Helper()
	text, err := fs.ReadFile(repository, name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// pages returns the text of every Markdown file, without its code blocks.
func pages(t *testing.T) map[string]string {
	t.Helper()
	found := map[string]string{}
	err := fs.WalkDir(repository, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (name == "bin" || name == "dist" || name != "." && entry.Name()[0] == '.'):
			return fs.SkipDir // not ours: programs that were installed or built
		case path.Ext(name) == ".md":
			found[name] = fencedCode.ReplaceAllString(read(t, name), "")
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return found
}

// anchors returns the names that GitHub gives to the headings of a page.
func anchors(page string) (names []string) {
	seen := map[string]int{}
	for _, match := range heading.FindAllStringSubmatch(page, -1) {
		title := strings.ToLower(link.ReplaceAllString(match[1], ""))
		slug := strings.ReplaceAll(notInSlug.ReplaceAllString(title, ""), " ", "-")
		if seen[slug]++; seen[slug] > 1 {
			slug += "-" + strconv.Itoa(seen[slug]-1)
		}
		names = append(names, slug)
	}
	return names
}

func TestLinksResolve(t *testing.T) {
	all := pages(t)
	for name, page := range all {
		for _, match := range link.FindAllStringSubmatch(inlineCode.ReplaceAllString(page, ""), -1) {
			if strings.Contains(match[1], ":") {
				continue // an address elsewhere
			}
			file, anchor, hasAnchor := strings.Cut(match[1], "#")
			target := name
			if file != "" {
				target = path.Join(path.Dir(name), file)
			}
			if _, err := fs.Stat(repository, target); err != nil {
				t.Errorf("%s links to %s, which does not exist", name, match[1])
			} else if hasAnchor && !slices.Contains(anchors(all[target]), anchor) {
				t.Errorf("%s links to %s, but %s has no such heading", name, match[1], target)
			}
		}
	}
}

func TestReadmeLinksEveryPage(t *testing.T) {
	readme := read(t, "README.md")
	for name := range pages(t) {
		if path.Dir(name) == "docs" && !strings.Contains(readme, "]("+name) {
			t.Errorf("README.md has no link to %s", name)
		}
	}
}

func TestReadmeShowsThePipelineThatItRuns(t *testing.T) {
	readme := read(t, "README.md")
	command := regexp.MustCompile(`go run ./cmd/sluice run (\S+)`).FindStringSubmatch(readme)
	if command == nil {
		t.Fatal("README.md has no command that runs a pipeline")
	}
	if !strings.Contains(readme, "```yaml\n"+read(t, command[1])+"```") {
		t.Errorf("README.md does not show %s as it is", command[1])
	}
}

func TestEveryExampleIsListed(t *testing.T) {
	listed := map[string]bool{}
	command := regexp.MustCompile("`sluice run (examples/[^` ]+)")
	for _, match := range command.FindAllStringSubmatch(read(t, "examples/README.md"), -1) {
		read(t, match[1])
		listed[strings.TrimSuffix(match[1], path.Ext(match[1]))] = true
	}
	for _, called := range []string{
		"nightly/load_sales", "warehouse/shop", "warehouse/dimensions", "warehouse/facts", "warehouse/rekey",
	} {
		listed["examples/"+called] = true // the workflow beside it runs it
	}

	// Every example has a test: see TestExamples in cmd/sluice.
	tests, err := fs.Glob(repository, "examples/*/*.test.yaml")
	if err != nil || len(tests) == 0 {
		t.Fatalf("found no examples: %v", err)
	}
	for _, test := range tests {
		if example := strings.TrimSuffix(test, ".test.yaml"); !listed[example] {
			t.Errorf("examples/README.md has no command that runs %s", example)
		}
	}
}

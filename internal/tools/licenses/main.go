// Command licenses prints the licences of Go and of every module that some packages link, for a release archive.
//
//	go run ./internal/tools/licenses "linux/amd64 darwin/arm64" ./cmd/sluice
package main

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) < 3 {
		log.Fatal(`usage: licenses "SYSTEM/ARCH ..." PACKAGE...`)
	}
	if err := gather(os.Stdout, strings.Fields(os.Args[1]), os.Args[2:]); err != nil {
		log.Fatal("licenses: ", err)
	}
}

var (
	isLicense = regexp.MustCompile(`(?i)^(.*[-_])?(un)?(licen[cs]e|copying)([-_.].*)?$`)
	isNotice  = regexp.MustCompile(`(?i)^(notice|patents)(\.txt|\.md)?$`)
)

// module is Go itself, or a library. Folders holds those of its linked packages and all above them, since a package
// that was copied from elsewhere may have a licence of its own.
type module struct {
	root    string
	folders map[string]bool
}

// listing gives the name of a package's module, its folder, and the package's folder. It leaves out the user's own
// modules in what sluice generate writes.
const listing = `{{if .Standard}}Go{{"\t"}}{{context.GOROOT}}{{"\t"}}{{.Dir}}` +
	`{{else if and .Module.Replace (eq (printf "%.12s" .Module.Replace.Path) "./functions/")}}` +
	`{{else if not .Module.Main}}{{.Module.Path}} {{.Module.Version}}{{"\t"}}{{.Module.Dir}}{{"\t"}}{{.Dir}}{{end}}`

func gather(out io.Writer, platforms, packages []string) error {
	modules := map[string]module{}
	for _, platform := range platforms {
		system, arch, _ := strings.Cut(platform, "/")
		list := exec.Command("go", append([]string{"list", "-deps", "-f", listing}, packages...)...)
		list.Env, list.Stderr = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+arch), os.Stderr
		lines, err := list.Output()
		if err != nil {
			return fmt.Errorf("go list: %w", err)
		}
		for line := range strings.Lines(string(lines)) {
			fields := strings.Split(strings.TrimSpace(line), "\t")
			name, root := fields[0], fields[1]
			if modules[name].root == "" {
				modules[name] = module{root, map[string]bool{root: true}}
			}
			for folder := fields[2]; len(folder) > len(root); folder = filepath.Dir(folder) {
				modules[name].folders[folder] = true
			}
		}
	}
	var text bytes.Buffer
	for _, name := range slices.Sorted(maps.Keys(modules)) {
		if err := modules[name].write(&text, name); err != nil {
			return err
		}
	}
	_, err := text.WriteTo(out)
	return err
}

func (m module) write(out io.Writer, name string) error {
	licensed := false
	for _, folder := range slices.Sorted(maps.Keys(m.folders)) {
		entries, err := os.ReadDir(folder)
		if err != nil {
			return err
		}
		for _, entry := range entries {
			file := entry.Name()
			isWanted := isLicense.MatchString(file) || isNotice.MatchString(file)
			if !isWanted || entry.IsDir() || filepath.Ext(file) == ".go" {
				continue
			}
			path := filepath.Join(folder, file)
			text, err := os.ReadFile(path)
			if err != nil {
				return err
			}
			relative := filepath.ToSlash(path[len(m.root)+1:])
			fmt.Fprintf(out, "==== %s: %s\n\n%s\n\n", name, relative, bytes.Trim(text, "\r\n"))
			licensed = licensed || folder == m.root && isLicense.MatchString(file)
		}
	}
	if !licensed {
		return fmt.Errorf("%s has no licence file in %s", name, m.root)
	}
	return nil
}

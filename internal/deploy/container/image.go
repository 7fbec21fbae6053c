// Package container wraps a compiled binary in a container image, and stores or pushes that without any daemon.
// Nothing of the host goes into an image, so the same binary always gives the same digest.
package container

import (
	"fmt"
	"path"
	"regexp"
	"strings"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

const (
	// user is the number by which distroless images know "nonroot". Kubernetes' runAsNonRoot needs a number.
	user      = 65532
	binaryDir = "/usr/local/bin"
	workDir   = "/data"
	spillDir  = "/tmp"
)

// Program is a static Linux binary, and what an image says about it.
type Program struct {
	Name, Description string
	// Compiler and Hash are the compiler's version and the definition's hash.
	Compiler, Hash string
	Arch           string
	Binary         []byte
	Created        time.Time
}

// New returns the image that runs a program. Its first layer is shared with the images of other programs.
func New(program Program) (v1.Image, error) {
	entrypoint := path.Join(binaryDir, program.Name)
	base, err := baseFiles(program.Binary)
	if err != nil {
		return nil, err
	}
	labels := map[string]string{
		"org.opencontainers.image.title": program.Name,
		"sluice.version":                 program.Compiler,
		"sluice.definition":              program.Hash,
	}
	if description := strings.TrimSpace(program.Description); description != "" {
		labels["org.opencontainers.image.description"] = description
	}
	created := v1.Time{Time: program.Created.UTC()}
	image := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON)
	image, err = mutate.ConfigFile(image, &v1.ConfigFile{
		OS: "linux", Architecture: program.Arch, Created: created, RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{
			Entrypoint: []string{entrypoint},
			User:       fmt.Sprintf("%d:%[1]d", user),
			WorkingDir: workDir,
			Env:        []string{"PATH=" + binaryDir},
			Volumes:    map[string]struct{}{spillDir: {}}, // so that it can be written under a read-only root
			Labels:     labels,
		},
	})
	if err != nil {
		return nil, err
	}
	for _, files := range [][]file{base, {{path: entrypoint, mode: 0o755, content: program.Binary}}} {
		layer, err := newLayer(files)
		if err != nil {
			return nil, err
		}
		history := v1.History{Created: created, CreatedBy: "sluice image"}
		image, err = mutate.Append(image, mutate.Addendum{Layer: layer, History: history})
		if err != nil {
			return nil, err
		}
	}
	return image, nil
}

var notInRepository = regexp.MustCompile(`[^a-z0-9]+`)

// DefaultName returns the nearest thing to a program's name that an image may be called.
func DefaultName(program string) string {
	name := strings.Trim(notInRepository.ReplaceAllString(strings.ToLower(program), "-"), "-")
	if len(name) < 2 {
		return strings.TrimSuffix("sluice-"+name, "-")
	}
	return name
}

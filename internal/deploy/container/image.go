// Package container wraps a compiled binary in a container image, and stores or pushes that without any daemon.
// Nothing of the host goes into an image, so the same binary always gives the same digest.
package container

import (
	"archive/tar"
	"bytes"
	"debug/elf"
	"debug/gosym"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"strings"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"golang.org/x/crypto/x509roots/fallback/bundle"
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

// file has an absolute path, and is a folder if it has no content.
type file struct {
	path    string
	mode    int64
	owner   int
	content []byte
}

// baseFiles returns what a binary needs besides itself.
func baseFiles(binary []byte) ([]file, error) {
	users := fmt.Appendf(nil, "root:x:0:0::/:\nnonroot:x:%d:%[1]d::%s:\n", user, spillDir)
	files := []file{
		{path: workDir, mode: 0o755, owner: user},
		{path: "/etc", mode: 0o755},
		{path: "/etc/group", mode: 0o644, content: fmt.Appendf(nil, "root:x:0:\nnonroot:x:%d:\n", user)},
		{path: "/etc/passwd", mode: 0o644, content: users},
		{path: spillDir, mode: 0o1777},
		{path: "/usr", mode: 0o755},
		{path: "/usr/local", mode: 0o755},
		{path: binaryDir, mode: 0o755},
	}
	needsRoots, err := verifiesCertificates(binary)
	if needsRoots {
		files = append(files,
			file{path: "/etc/ssl", mode: 0o755},
			file{path: "/etc/ssl/certs", mode: 0o755},
			file{path: "/etc/ssl/certs/ca-certificates.crt", mode: 0o644, content: roots()})
	}
	return files, err
}

// verifiesCertificates asks the linker, which keeps only the code that can be reached. A list of the steps that use
// the network would go stale.
func verifiesCertificates(binary []byte) (bool, error) {
	executable, err := elf.NewFile(bytes.NewReader(binary))
	if err != nil {
		return false, err
	}
	section := executable.Section(".gopclntab")
	if section == nil {
		return false, errors.New("the binary has no table of Go functions")
	}
	data, err := section.Data()
	if err != nil {
		return false, err
	}
	functions, err := gosym.NewTable(nil, gosym.NewLineTable(data, 0))
	if err != nil {
		return false, err
	}
	return functions.LookupFunc("crypto/x509.(*Certificate).Verify") != nil, nil
}

// roots returns Mozilla's certificate authorities, less those that it trusts only on terms which PEM cannot state.
func roots() (text []byte) {
	for root := range bundle.Roots() {
		if root.Constraint == nil {
			text = append(text, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	return text
}

func newLayer(files []file) (v1.Layer, error) {
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	for _, f := range files {
		header := &tar.Header{Name: f.path[1:], Mode: f.mode, Uid: f.owner, Gid: f.owner, Size: int64(len(f.content))}
		if f.content == nil {
			header.Typeflag, header.Name = tar.TypeDir, header.Name+"/"
		}
		if err := writer.WriteHeader(header); err != nil {
			return nil, err
		}
		if _, err := writer.Write(f.content); err != nil {
			return nil, err
		}
	}
	if err := writer.Close(); err != nil {
		return nil, err
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(archive.Bytes())), nil }
	return tarball.LayerFromOpener(open, tarball.WithMediaType(types.OCILayer), tarball.WithCompressedCaching)
}

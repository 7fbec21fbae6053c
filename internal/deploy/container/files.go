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

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"golang.org/x/crypto/x509roots/fallback/bundle"
)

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

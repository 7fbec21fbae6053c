package container

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/match"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/sluice-etl/sluice/internal/interrupt"
)

// Tag is the name of an image, such as sales:latest or registry.example.com/etl/sales:1.4.
type Tag struct{ tag name.Tag }

// ParseTag reads an image's name. One without a tag is :latest.
func ParseTag(text string) (Tag, error) {
	tag, err := name.NewTag(text, name.WithDefaultRegistry(""))
	if err != nil {
		return Tag{}, fmt.Errorf("%q is no name for an image; write [REGISTRY/]NAME[:TAG], with the name in lower case",
			text)
	}
	tag, err = name.NewTag(tag.Name(), name.WithDefaultRegistry("")) // a tarball takes the name as it was spelled
	return Tag{tag}, err
}

// HasRegistry reports whether the name says where to push.
func (t Tag) HasRegistry() bool { return t.tag.RegistryStr() != "" }

func (t Tag) String() string { return t.tag.Name() }

// Bundle is the image of one architecture, or an index of several, under a name.
type Bundle struct {
	tag    name.Tag
	images []v1.Image
	// index is nil for a single image.
	index v1.ImageIndex
}

// NewBundle names some images, which differ in their architecture.
func NewBundle(tag Tag, images []v1.Image) (*Bundle, error) {
	b := &Bundle{tag: tag.tag, images: images}
	if len(images) == 1 {
		return b, nil
	}
	b.index = mutate.IndexMediaType(empty.Index, types.OCIImageIndex)
	for _, image := range images {
		config, err := image.ConfigFile()
		if err != nil {
			return nil, err
		}
		entry := mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: config.Platform()}}
		b.index = mutate.AppendManifests(b.index, entry)
	}
	return b, nil
}

// Digest returns the digest that the bundle has in a layout or a registry.
func (b *Bundle) Digest() (v1.Hash, error) {
	if b.index != nil {
		return b.index.Digest()
	}
	return b.images[0].Digest()
}

// WriteTarball writes a single image for docker load. A failure leaves the previous file as it was.
func (b *Bundle) WriteTarball(path string) error {
	if b.index != nil {
		return errors.New("a tarball holds one architecture")
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	staging, remove, err := interrupt.TempDir(filepath.Dir(path), ".sluice-image-")
	if err != nil {
		return err
	}
	defer remove()
	staged, err := os.Create(filepath.Join(staging, "image.tar"))
	if err != nil {
		return err
	}
	if err := errors.Join(tarball.Write(b.tag, b.images[0], staged), staged.Close()); err != nil {
		return err
	}
	return os.Rename(staged.Name(), path)
}

// WriteLayout puts the bundle into an OCI layout, under the tag of its name. The layout's other tags stay.
func (b *Bundle) WriteLayout(dir string) error {
	const tagAnnotation = "org.opencontainers.image.ref.name"
	defer interrupt.Postpone()()
	target, err := openLayout(dir)
	if err != nil {
		return err
	}
	sameTag := match.Annotation(tagAnnotation, b.tag.TagStr())
	tagged := layout.WithAnnotations(map[string]string{tagAnnotation: b.tag.TagStr()})
	if b.index != nil {
		return target.ReplaceIndex(b.index, sameTag, tagged)
	}
	return target.ReplaceImage(b.images[0], sameTag, tagged)
}

func openLayout(dir string) (layout.Path, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	if len(entries) == 0 {
		return layout.Write(dir, empty.Index)
	}
	if _, err := os.Stat(filepath.Join(dir, "oci-layout")); err != nil {
		return "", fmt.Errorf("%s holds other files and is no OCI layout; name a new or empty folder", dir)
	}
	return layout.FromPath(dir)
}

// Push sends the bundle to its registry, with the credentials of docker login or podman login.
func (b *Bundle) Push(ctx context.Context) error {
	var pushed remote.Taggable = b.images[0]
	if b.index != nil {
		pushed = b.index
	}
	err := remote.Push(b.tag, pushed, remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain),
		remote.WithUserAgent("sluice"))
	refusal, ok := errors.AsType[*transport.Error](err)
	if ok && (refusal.StatusCode == http.StatusUnauthorized || refusal.StatusCode == http.StatusForbidden) {
		return fmt.Errorf("%s refuses the push; log in with docker login %[1]s, as a user who may write to %s (%w)",
			b.tag.RegistryStr(), b.tag.RepositoryStr(), err)
	}
	if err != nil {
		return fmt.Errorf("cannot push %s: %w", b.tag.Name(), err)
	}
	return nil
}

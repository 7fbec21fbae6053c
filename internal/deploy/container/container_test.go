package container

import (
	"archive/tar"
	"bytes"
	"crypto/x509"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/random"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/validate"

	"github.com/sluice-etl/sluice/codegen"
	"github.com/sluice-etl/sluice/compiler"
	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/internal/toolchain"
)

const rootsPath = "etc/ssl/certs/ca-certificates.crt"

// must fails the test by a panic, which keeps chains of calls readable.
func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func compiled(t *testing.T, path string) Program {
	t.Helper()
	var diags diag.List
	definition := compiler.Compile(path, compiler.Options{}, &diags)
	if definition == nil {
		t.Fatal(diags.All())
	}
	output := filepath.Join(t.TempDir(), "binary")
	check(toolchain.Build(t.Context(), must(codegen.Generate(definition)), toolchain.Options{Output: output, OS: "linux"}))
	return Program{Name: definition.Name, Arch: "amd64", Binary: must(os.ReadFile(output))}
}

func unpack(image v1.Image) map[string]file {
	flat := mutate.Extract(image)
	defer flat.Close()
	files := map[string]file{}
	for reader := tar.NewReader(flat); ; {
		header, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return files
		}
		check(err)
		files[header.Name] = file{mode: header.Mode, owner: header.Uid, content: must(io.ReadAll(reader))}
	}
}

func TestTarballOfSales(t *testing.T) {
	t.Parallel()
	program, path := compiled(t, "../../../examples/sales/sales.yaml"), filepath.Join(t.TempDir(), "sales.tar")
	check(must(NewBundle(must(ParseTag("sales")), []v1.Image{must(New(program))})).WriteTarball(path))

	manifest := must(tarball.LoadManifest(func() (io.ReadCloser, error) { return os.Open(path) }))
	if tags := manifest[0].RepoTags; len(tags) != 1 || tags[0] != "sales:latest" {
		t.Errorf("the tags are %q", tags)
	}
	image := must(tarball.ImageFromPath(path, nil))
	check(validate.Image(image))
	config, files := must(image.ConfigFile()).Config, unpack(image)
	if binary := files[config.Entrypoint[0][1:]]; !bytes.Equal(binary.content, program.Binary) || binary.mode != 0o755 {
		t.Errorf("%s is not the binary, or has the mode %o", config.Entrypoint[0], binary.mode)
	}
	if config.User != "65532:65532" || files["data"].owner != 65532 || files["tmp"].mode != 0o1777 {
		t.Errorf("user %s, /data %+v, /tmp %+v", config.User, files["data"], files["tmp"])
	}
	if _, has := files[rootsPath]; has {
		t.Error("a pipeline without a network has CA roots")
	}
	if size := len(program.Binary); size > 10e6 {
		t.Errorf("the image unpacks to %d bytes, which is over 10 MB", size)
	}
}

func TestRootsForTheNetwork(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds two large binaries")
	}
	t.Parallel()
	for _, definition := range []string{
		"workflow: ping\nactions: [{name: ping, http: 'https://example.com'}]",
		"pipeline: lake\nsteps: [{name: in, read_csv: {path: 's3://lake/a.csv', fields: {a: int}}}, {name: end, pass: {}}]",
	} {
		path := filepath.Join(t.TempDir(), "definition.yaml")
		check(os.WriteFile(path, []byte("version: 1\n"+definition), 0o666))
		text := unpack(must(New(compiled(t, path))))[rootsPath].content
		if !x509.NewCertPool().AppendCertsFromPEM(text) || bytes.Count(text, []byte("BEGIN")) < 50 {
			t.Errorf("%s\nthe roots are %.100q", definition, text)
		}
	}
}

func twoArchitectures(tag string) *Bundle {
	var images []v1.Image
	for _, arch := range []string{"amd64", "arm64"} {
		image := must(random.Image(100, 1))
		config := must(image.ConfigFile())
		config.OS, config.Architecture = "linux", arch
		images = append(images, must(mutate.ConfigFile(image, config)))
	}
	return must(NewBundle(must(ParseTag(tag)), images))
}

func TestPush(t *testing.T) {
	backend := registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "sesame" && (r.Method != http.MethodGet || r.URL.Path == "/v2/") {
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(w, r)
	}))
	defer server.Close()
	host, logins := server.Listener.Addr().String(), t.TempDir()
	t.Setenv("DOCKER_CONFIG", logins)
	logIn := func(password string) {
		config := `{"auths": {"` + host + `": {"username": "etl", "password": "` + password + `"}}}`
		check(os.WriteFile(filepath.Join(logins, "config.json"), []byte(config), 0o600))
	}
	bundle := twoArchitectures(host + "/etl/sales:1")

	logIn("expired")
	if err := bundle.Push(t.Context()); err == nil || !strings.Contains(err.Error(), "docker login "+host) || strings.Contains(err.Error(), "expired") {
		t.Errorf("with a wrong password: %v", err)
	}
	logIn("sesame")
	check(bundle.Push(t.Context()))
	if got, want := must(remote.Get(bundle.tag)).Digest, must(bundle.Digest()); got != want {
		t.Errorf("pulled %s, want %s", got, want)
	}
	pulled := must(remote.Image(bundle.tag, remote.WithPlatform(v1.Platform{OS: "linux", Architecture: "arm64"})))
	check(validate.Image(pulled))
	if must(pulled.Digest()) != must(bundle.images[1].Digest()) {
		t.Error("arm64 pulled another image")
	}
}

func TestLayoutReplacesOnlyItsTag(t *testing.T) {
	dir := t.TempDir()
	kept, latest := twoArchitectures("sales:1"), twoArchitectures("sales:2")
	for _, bundle := range []*Bundle{kept, twoArchitectures("sales:2"), latest} {
		check(bundle.WriteLayout(dir))
	}
	listed := must(must(layout.ImageIndexFromPath(dir)).IndexManifest()).Manifests
	if len(listed) != 2 || listed[0].Digest != must(kept.Digest()) || listed[1].Digest != must(latest.Digest()) {
		t.Errorf("the layout lists %+v", listed)
	}
	if err := kept.WriteLayout(filepath.Join(dir, "blobs")); err == nil || !strings.Contains(err.Error(), "no OCI layout") {
		t.Errorf("into a folder of other files: %v", err)
	}
}

func TestDefaultName(t *testing.T) {
	for program, want := range map[string]string{"sales": "sales", "_Ventes.été": "ventes-t", "x": "sluice-x", "売上": "sluice"} {
		if got := must(ParseTag(DefaultName(program))).String(); got != want+":latest" {
			t.Errorf("%s is called %s, want %s", program, got, want)
		}
	}
}

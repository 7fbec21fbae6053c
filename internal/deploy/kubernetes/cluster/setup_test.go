//go:build cluster

package cluster

import (
	"bytes"
	"context"
	"crypto/rand"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/sluice-etl/sluice/internal/deploy/container"
)

var (
	registry     = flag.String("registry", "", "push images under `REGISTRY/PATH`, from which the cluster can pull")
	load         = flag.String("load", "", "or give each image's tarball to this shell `COMMAND`, such as 'kind load image-archive'")
	storageClass = flag.String("storage-class", "", "the `CLASS` of the volume (default the cluster's)")
	accessMode   = flag.String("access-mode", "ReadWriteMany", "the `MODE` of the volume; ReadWriteOnce will do on one node")
)

// cluster is a namespace with a volume, and a local folder that mirrors the volume.
type cluster struct {
	namespace, arch string
	bin, local      string
}

// The namespace admits only pods that meet the strictest of Kubernetes' security standards.
const fixtures = `
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec: {accessModes: [%q], storageClassName: %s, resources: {requests: {storage: 2Gi}}}
---
apiVersion: v1
kind: Pod
metadata: {name: courier}
spec:
  securityContext: {runAsNonRoot: true, fsGroup: 65532, seccompProfile: {type: RuntimeDefault}}
  containers:
    - name: courier
      image: %q
      securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
      volumeMounts: [{name: data, mountPath: /data}]
  volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
`

func newCluster(t *testing.T) *cluster {
	t.Helper()
	if os.Getenv("KUBECONFIG") == "" { // the current context of ~/.kube/config may well be production
		t.Fatal("set KUBECONFIG to the cluster to test on, or run just kubernetes-local")
	}
	if (*registry == "") == (*load == "") {
		t.Fatal("say how images reach the cluster, with one of -registry REGISTRY/PATH and -load COMMAND")
	}
	c := &cluster{namespace: "sluice-test-" + strings.ToLower(rand.Text()[:8]), bin: t.TempDir(), local: t.TempDir()}
	c.arch = c.kubectl(t, nil, "get", "nodes", "-o", "jsonpath={.items[0].status.nodeInfo.architecture}")
	c.kubectl(t, nil, "create", "namespace", c.namespace)
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), time.Minute)
		defer cancel()
		succeed(t, exec.CommandContext(ctx, "kubectl", "delete", "namespace", c.namespace, "--wait=false"))
	})
	c.kubectl(t, nil, "label", "namespace", c.namespace, "pod-security.kubernetes.io/enforce=restricted")

	succeed(t, exec.CommandContext(t.Context(), "go", "build", "-o", c.bin, "../../../../cmd/sluice", "../../../../bench/gendata", "./courier"))
	class := "null"
	if *storageClass != "" {
		class = fmt.Sprintf("%q", *storageClass)
	}
	image := c.courierImage(t)
	c.kubectl(t, nil, "wait", "--for=create", "serviceaccount/default")
	c.kubectl(t, strings.NewReader(fmt.Sprintf(fixtures, *accessMode, class, image)), "create", "-f", "-")
	c.kubectl(t, nil, "wait", "--for=condition=Ready", "--timeout=5m", "pod/courier")
	return c
}

// succeed returns the standard output of a command that must not fail.
func succeed(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, output, &stderr)
	}
	return string(output)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (c *cluster) kubectl(t *testing.T, stdin io.Reader, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "kubectl", append([]string{"-n", c.namespace}, args...)...)
	cmd.Stdin = stdin
	return succeed(t, cmd)
}

// tool runs one of our own programs, in the local folder.
func (c *cluster) tool(t *testing.T, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), filepath.Join(c.bin, name), args...)
	cmd.Dir = c.local
	return cmd
}

// publish has an image built, as a push or as a tarball, and returns its name in the cluster.
func (c *cluster) publish(t *testing.T, name string, build func(tag, tarball string)) string {
	t.Helper()
	name += ":" + c.namespace
	if *registry != "" {
		build(*registry+"/"+name, "")
		return *registry + "/" + name
	}
	tarball := filepath.Join(t.TempDir(), "image.tar")
	build("localhost/"+name, tarball)
	succeed(t, exec.CommandContext(t.Context(), "sh", "-c", *load+` "$1"`, "sh", tarball))
	return "localhost/" + name
}

func (c *cluster) image(t *testing.T, name, definition string) string {
	t.Helper()
	return c.publish(t, name, func(tag, tarball string) {
		destination := "--push"
		if tarball != "" {
			destination = "--output=" + tarball
		}
		succeed(t, c.tool(t, "sluice", "image", definition, "--arch", c.arch, "--tag", tag, destination))
	})
}

func (c *cluster) courierImage(t *testing.T) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "courier")
	build := exec.CommandContext(t.Context(), "go", "build", "-o", path, "./courier")
	build.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS=linux", "GOARCH="+c.arch)
	succeed(t, build)
	binary, err := os.ReadFile(path)
	check(t, err)
	image, err := container.New(container.Program{Name: "courier", Arch: c.arch, Binary: binary, Created: time.Unix(0, 0)})
	check(t, err)
	return c.publish(t, "courier", func(name, tarball string) {
		tag, err := container.ParseTag(name)
		check(t, err)
		bundle, err := container.NewBundle(tag, []v1.Image{image})
		check(t, err)
		if tarball == "" {
			check(t, bundle.Push(t.Context()))
		} else {
			check(t, bundle.WriteTarball(tarball))
		}
	})
}

// upload copies a file of the local folder to the same place on the volume.
func (c *cluster) upload(t *testing.T, path string) {
	t.Helper()
	file, err := os.Open(filepath.Join(c.local, path))
	check(t, err)
	defer file.Close()
	c.kubectl(t, file, "exec", "-i", "courier", "--", "courier", "put", path)
}

// wantSameFiles compares a folder of the volume with the local one, which must hold just the files named.
func (c *cluster) wantSameFiles(t *testing.T, dir string, names ...string) {
	t.Helper()
	want, got := succeed(t, c.tool(t, "courier", "sums", dir)), c.kubectl(t, nil, "exec", "courier", "--", "courier", "sums", dir)
	if got != want {
		t.Errorf("the cluster wrote\n%sand a single run\n%s", got, want)
	}
	for _, name := range names {
		if !strings.Contains("\n"+got, "\n"+name+" ") || strings.Count(got, "\n") != len(names) {
			t.Errorf("%s holds\n%swant only %s", dir, got, names)
		}
	}
}

// deploy returns the manifests of a definition.
func (c *cluster) deploy(t *testing.T, definition, image string, flags ...string) string {
	t.Helper()
	args := []string{"deploy", "kubernetes", definition, "--image", image, "-n", c.namespace, "--claim", "data", "--threads", "1", "--memory", "128MiB", "--deadline", "10m"}
	return succeed(t, c.tool(t, "sluice", append(args, flags...)...))
}

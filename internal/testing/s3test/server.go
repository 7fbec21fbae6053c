// Package s3test starts an S3 server for tests: SeaweedFS, on loopback and in a temporary folder.
package s3test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

// The account of the server.
const (
	AccessKey = "sluice"
	SecretKey = "s3cret/of+the-tests"
)

const (
	region     = "us-east-1"
	identities = `{"identities": [{"name": "tests", "actions": ["Admin", "Read", "List", "Write"],
		"credentials": [{"accessKey": "` + AccessKey + `", "secretKey": "` + SecretKey + `"}]}]}`
)

// Server starts when a test first asks for a bucket. Its zero value is ready, and TestMain calls Stop.
type Server struct {
	once sync.Once
	err  error

	dir, address string
	process      *exec.Cmd
	exited       chan struct{}
	client       *s3.Client
}

// Bucket returns a new, empty bucket. Without SeaweedFS it skips the test or, under CI, fails it.
func (s *Server) Bucket(t testing.TB) *Bucket {
	t.Helper()
	if testing.Short() {
		t.Skip("-short starts no S3 server")
	}
	s.once.Do(func() { s.err = s.start() })
	if errors.Is(s.err, exec.ErrNotFound) && os.Getenv("CI") == "" {
		fmt.Fprintf(os.Stderr, "SKIPPED %s: SeaweedFS's weed is not on the PATH\n", t.Name())
		t.SkipNow()
	}
	if s.err != nil {
		t.Fatalf("SeaweedFS: %v", s.err)
	}
	b := &Bucket{Name: "b" + strings.ToLower(rand.Text()[:12]), Address: s.address, t: t, server: s}
	_, err := s.client.CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: &b.Name})
	b.check(err)
	return b
}

func (s *Server) start() error {
	program, err := exec.LookPath("weed")
	if err != nil {
		return err
	}
	if s.dir, err = os.MkdirTemp("", "sluice-s3-"); err != nil {
		return err
	}
	// Each bucket takes volumes of its own, and would take seven at a time.
	for name, text := range map[string]string{"s3.json": identities, "master.toml": "[master.volume_growth]\ncopy_1 = 1\n"} {
		if err := os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o600); err != nil {
			return err
		}
	}
	args := []string{
		"server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-master.peers=none",
		"-master.volumeSizeLimitMB=1024", "-volume.max=1000", "-volume.minFreeSpace=0", "-filer.localSocket=filer.sock",
		"-s3", "-s3.config=s3.json", "-s3.iam=false", "-s3.port.iceberg=0", "-s3.localSocket=s3.sock",
	}
	flags := []string{"s3.port", "s3.port.grpc", "master.port", "master.port.grpc", "volume.port", "volume.port.grpc", "filer.port", "filer.port.grpc"}
	ports, err := freePorts(len(flags))
	if err != nil {
		return err
	}
	for i, flag := range flags {
		args = append(args, fmt.Sprintf("-%s=%d", flag, ports[i]))
	}
	s.address = fmt.Sprint("127.0.0.1:", ports[0])
	s.client = s3.New(s3.Options{
		BaseEndpoint: new("http://" + s.address), UsePathStyle: true, Region: region, Retryer: aws.NopRetryer{},
		Credentials: credentials.NewStaticCredentialsProvider(AccessKey, SecretKey, ""),
	})

	log, err := os.Create(filepath.Join(s.dir, "log"))
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = s.dir, []string{"HOME=" + s.dir, "TMPDIR=" + s.dir}, log, log
	confine(cmd)
	if err := cmd.Start(); err != nil {
		return err
	}
	s.process, s.exited = cmd, make(chan struct{})
	go func() {
		defer close(s.exited)
		_ = cmd.Wait() // it ends by being killed
	}()
	return s.await(log.Name())
}

// freePorts holds each port until it has them all, so that they differ.
func freePorts(count int) (ports []int, err error) {
	for range count {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer listener.Close()
		ports = append(ports, listener.Addr().(*net.TCPAddr).Port)
	}
	return ports, nil
}

// await waits until an object can be stored, which takes every part of the server.
func (s *Server) await(logPath string) error {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	for {
		_, _ = s.client.CreateBucket(ctx, &s3.CreateBucketInput{Bucket: new("ready")}) // an earlier round may have made it
		_, err := s.client.PutObject(ctx, &s3.PutObjectInput{Bucket: new("ready"), Key: new("ready"), Body: strings.NewReader("ready")})
		if err == nil {
			return nil
		}
		select {
		case <-time.After(100 * time.Millisecond):
			continue
		case <-s.exited:
		case <-ctx.Done():
		}
		log, _ := os.ReadFile(logPath) // it only adds to the error
		return fmt.Errorf("the server does not answer: %w\n%s", err, log)
	}
}

// Stop ends the server, if it was started, and removes its data.
func (s *Server) Stop() {
	if s.process != nil {
		_ = s.process.Process.Kill() // it may have ended already
		<-s.exited
	}
	if s.dir != "" {
		_ = os.RemoveAll(s.dir) // it is in the system's temporary folder
	}
}

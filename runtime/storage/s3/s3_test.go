package s3_test

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/sluice-etl/sluice/internal/testing/s3test"
	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/storage"
	"github.com/sluice-etl/sluice/runtime/storage/s3"
)

var server s3test.Server

func TestMain(m *testing.M) {
	// Should a setting be overlooked, the request still stays on this machine: only loopback goes past a proxy.
	stray := httptest.NewServer(http.NotFoundHandler())
	defer stray.Close()
	for name, value := range map[string]string{"HTTP_PROXY": stray.URL, "HTTPS_PROXY": stray.URL, "NO_PROXY": "localhost"} {
		_ = os.Setenv(name, value) // it refuses only a bad name
	}
	defer server.Stop()
	m.Run()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// open takes variables as NAME=VALUE, in place of the bucket's own.
func open(t *testing.T, b *s3test.Bucket, variables ...string) storage.Bucket {
	t.Helper()
	b.Setenv(t, variables...)
	store, err := s3.Open(engine.Config{Memory: 1 << 30})
	must(t, err)
	return store.(storage.Bucket)
}

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

func TestObjects(t *testing.T) {
	b, ctx := server.Bucket(t), t.Context()
	store := open(t, b)
	keys := []string{"in/a b+ü%.csv", "in/a.csv", "in/a/b.csv", "in/a0.csv"}
	for _, key := range append(keys, "other") {
		b.Put(key, "0123456789")
	}
	objects, err := store.List(ctx, b.URL("in/a"))
	must(t, err)
	if len(objects) != len(keys) {
		t.Fatalf("listed %v", objects)
	}
	for i, listed := range objects {
		if object, err := store.Stat(ctx, b.URL(keys[i])); err != nil || object != listed || object.Size != 10 || object.Version == "" {
			t.Errorf("listed %v, but found %v, %v", listed, object, err)
		}
	}
	first, data := objects[0], make([]byte, 4)
	if must(t, store.ReadVersion(ctx, first, data, 3)); string(data) != "3456" {
		t.Errorf("read %q", data)
	}
	if err := store.Read(ctx, first.Path, data, 8); err == nil || storage.IsTransient(err) {
		t.Errorf("past the end: %v", err)
	}
	b.Put(keys[0], "9876543210")
	if err := store.ReadVersion(ctx, first, data, 3); !errors.Is(err, storage.ErrChanged) {
		t.Errorf("a replaced object: %v", err)
	}
	must(t, store.Remove(ctx, first.Path))
	_, err = store.Stat(ctx, first.Path)
	for _, err := range []error{err, store.Read(ctx, first.Path, data, 0)} {
		if !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("a removed object: %v", err)
		}
	}
}

func TestOnlyOnePutIfAbsentWins(t *testing.T) {
	b := server.Bucket(t)
	store := open(t, b)
	for round := range 2 {
		key, results := "manifest-"+strconv.Itoa(round), make([]error, 3)
		var all sync.WaitGroup
		for i := range results {
			all.Go(func() { results[i] = store.PutIfAbsent(t.Context(), b.URL(key), []byte(strconv.Itoa(i))) })
		}
		all.Wait()
		stored := b.Get(key)
		for i, err := range results {
			if won := strconv.Itoa(i) == stored; won && err != nil || !won && !errors.Is(err, fs.ErrExist) {
				t.Fatalf("writer %d was told %v, and the object is that of %s", i, err, stored)
			}
		}
	}
}

func TestAnUploadIsUnseenUntilComplete(t *testing.T) {
	b := server.Bucket(t)
	store := open(t, b)
	for _, size := range []int{0, 10, 8 << 20, 41 << 20} {
		data, key := noise(size), strconv.Itoa(size)
		created, err := store.Create(t.Context(), b.URL("created"+key))
		must(t, err)
		staged, err := store.Stage(t.Context(), b.URL("staged"+key))
		must(t, err)
		for name, upload := range map[string]storage.Upload{"created" + key: created, "staged" + key: staged} {
			for piece := range slices.Chunk(data, 700_001) {
				_, err := upload.Write(piece)
				must(t, err)
			}
			if slices.Contains(b.Keys(), name) {
				t.Errorf("%s is seen early", name)
			}
			must(t, upload.Complete())
			if upload.Abort(); b.Get(name) != string(data) {
				t.Errorf("%s has other content", name)
			}
		}
	}
	if left := b.Uploads(); left != nil {
		t.Errorf("uploads are left: %v", left)
	}
}

func TestAbortAfterTheContextHasEnded(t *testing.T) {
	b := server.Bucket(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	upload, err := open(t, b).Create(ctx, b.URL("out"))
	must(t, err)
	_, err = upload.Write(noise(17 << 20))
	if must(t, err); len(b.Uploads()) != 1 {
		t.Fatalf("the uploads are %v", b.Uploads())
	}
	cancel()
	if upload.Abort(); b.Uploads() != nil || b.Keys() != nil || upload.Complete() == nil {
		t.Errorf("left uploads %v and objects %v", b.Uploads(), b.Keys())
	}
}

func TestCompleteOver(t *testing.T) {
	b := server.Bucket(t)
	store := open(t, b)
	b.Put("out", "old")
	old, err := store.Stat(t.Context(), b.URL("out"))
	must(t, err)
	for i, c := range []struct {
		version, want string
		err           error
	}{{"", "old", storage.ErrChanged}, {old.Version, "1", nil}, {old.Version, "1", storage.ErrChanged}} {
		upload, err := store.Stage(t.Context(), old.Path)
		must(t, err)
		_, err = upload.Write([]byte(strconv.Itoa(i)))
		must(t, err)
		if err := upload.CompleteOver(c.version); !errors.Is(err, c.err) || b.Get("out") != c.want || b.Uploads() != nil {
			t.Errorf("case %d: %v, with content %q and uploads %v", i, err, b.Get("out"), b.Uploads())
		}
	}
}

func TestEveryRequestOutlivesAFault(t *testing.T) {
	for _, fault := range []s3test.Fault{s3test.DropRequest, s3test.DropAnswer, s3test.CutAnswer, s3test.Busy} {
		b, ctx := server.Bucket(t), t.Context()
		var seen sync.Map
		store := open(t, b.Through(func(r *http.Request) s3test.Fault {
			if _, again := seen.LoadOrStore(r.Method+r.URL.String(), true); again {
				return s3test.None
			}
			return fault
		}))
		must(t, store.PutIfAbsent(ctx, b.URL("manifest"), []byte("mine")))
		data := noise(9 << 20)
		upload, err := store.Stage(ctx, b.URL("out"))
		must(t, err)
		_, err = upload.Write(data)
		must(t, errors.Join(err, upload.CompleteOver("")))
		objects, err := store.List(ctx, b.URL(""))
		must(t, err)
		read := make([]byte, len(data))
		if must(t, store.Read(ctx, b.URL("out"), read, 0)); len(objects) != 2 || !bytes.Equal(read, data) {
			t.Errorf("fault %d: the objects are %v, or their content is wrong", fault, objects)
		}
	}
}

func TestWhichFaultsAreTransient(t *testing.T) {
	b := server.Bucket(t)
	var requests atomic.Int32
	down := b.Through(func(*http.Request) s3test.Fault { requests.Add(1); return s3test.DropRequest })
	for _, c := range []struct {
		store      storage.Store
		path, says string
		transient  bool
	}{
		{open(t, down, "AWS_MAX_ATTEMPTS=2"), b.URL("a"), "attempt 2 of 2 failed", true},
		{open(t, b, "AWS_SECRET_ACCESS_KEY=wrong"), b.URL("a"), "check the AWS credentials", false},
		{open(t, b), "s3://absent/a", "no such bucket", false},
		{open(t, b), "s3://key:hunter2@lake/a", "cannot hold credentials", false},
		{open(t, b), "s3://x/a", "not the name of a bucket", false},
	} {
		_, err := c.store.List(t.Context(), c.path)
		if err == nil || !strings.Contains(err.Error(), c.says) || strings.Contains(err.Error(), "hunter2") ||
			storage.IsTransient(err) != c.transient || errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: got %v, want %q", c.path, err, c.says)
		}
	}
	if requests.Load() != 2 {
		t.Errorf("two attempts made %d requests", requests.Load())
	}
}

//go:build unix

package main

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/sluice-etl/sluice/internal/testing/s3test"
)

// TestStorage runs scripts that each have a bucket, at $S3, and these further commands:
//
//	put KEY FILE [N]     store a file, or N copies with {n} in the key and the content counting from 1
//	get KEY              print an object
//	objects PREFIX       print the keys that start so, and then each open upload as "upload KEY"
//	fault KIND [FILE]    choose what the proxy before the server does to the requests that follow
//	await FILE KEY       wait until a file exists, and the upload of a key is open
//
// The kinds of fault are none; flaky, which breaks the first try of every request; outage, which drops every read
// beyond an object's first bytes; replace, which first stores FILE there; mute, which drops the answer to every
// request that completes an upload with FILE in its key; refuse, which forbids such a request; careless, which ignores
// every condition; and hang, which creates FILE and never answers for the bytes at 8 MiB.
func TestStorage(t *testing.T) {
	t.Parallel()
	var server s3test.Server
	t.Cleanup(server.Stop)
	scripts, err := filepath.Glob("testdata/storage/*.txtar")
	if err != nil || len(scripts) == 0 {
		t.Fatal("no scripts: ", err)
	}
	for _, script := range scripts {
		t.Run(strings.TrimSuffix(filepath.Base(script), ".txtar"), func(t *testing.T) {
			t.Parallel()
			b := &scriptBucket{Bucket: server.Bucket(t)}
			params, behind := scriptParams(t, "sqlite"), b.Through(b.choose)
			setup := params.Setup
			params.Files = []string{script}
			params.Setup = func(env *testscript.Env) error {
				env.Vars = append(append(env.Vars, behind.Env()...), "S3=s3://"+b.Name)
				return setup(env)
			}
			maps.Copy(params.Cmds, map[string]func(*testscript.TestScript, bool, []string){
				"put": b.put, "get": b.get, "objects": b.objects, "fault": b.setFault, "await": b.await,
			})
			testscript.Run(t, params)
		})
	}
}

type scriptBucket struct {
	*s3test.Bucket
	fault atomic.Pointer[func(*http.Request) s3test.Fault]
}

func (b *scriptBucket) put(ts *testscript.TestScript, _ bool, args []string) {
	content := ts.ReadFile(args[1])
	if len(args) == 2 {
		b.Put(args[0], content)
		return
	}
	count, err := strconv.Atoi(args[2])
	ts.Check(err)
	for n := 1; n <= count; n++ {
		b.Put(strings.ReplaceAll(args[0], "{n}", fmt.Sprintf("%04d", n)), strings.ReplaceAll(content, "{n}", strconv.Itoa(n)))
	}
}

func (b *scriptBucket) get(ts *testscript.TestScript, _ bool, args []string) {
	fmt.Fprint(ts.Stdout(), b.Get(args[0]))
}

func (b *scriptBucket) objects(ts *testscript.TestScript, _ bool, args []string) {
	out := ts.Stdout()
	for _, key := range b.Keys() {
		if strings.HasPrefix(key, args[0]) {
			fmt.Fprintln(out, key)
		}
	}
	for _, key := range b.Uploads() {
		fmt.Fprintln(out, "upload", key)
	}
}

func (b *scriptBucket) choose(r *http.Request) s3test.Fault {
	if fault := b.fault.Load(); fault != nil {
		return (*fault)(r)
	}
	return s3test.None
}

func (b *scriptBucket) setFault(ts *testscript.TestScript, _ bool, args []string) {
	later := func(do func(*http.Request) s3test.Fault) func(*http.Request) s3test.Fault {
		return func(r *http.Request) s3test.Fault {
			if span := r.Header.Get("Range"); span == "" || strings.HasPrefix(span, "bytes=0-") {
				return s3test.None
			}
			return do(r)
		}
	}
	var fault func(*http.Request) s3test.Fault
	switch args[0] {
	case "none":
		b.fault.Store(nil)
		return
	case "flaky":
		var seen sync.Map
		fault = func(r *http.Request) s3test.Fault {
			switch _, again := seen.LoadOrStore(r.Method+r.URL.String()+r.Header.Get("Range"), true); {
			case again:
				return s3test.None
			case r.URL.Query().Has("uploads"): // nobody could abort an upload whose name was lost
				return s3test.DropRequest
			case r.Method == http.MethodGet:
				return s3test.CutAnswer
			}
			return s3test.DropAnswer
		}
	case "mute":
		fault = atCompletion(args[1], s3test.DropAnswer)
	case "refuse":
		fault = atCompletion(args[1], s3test.Forbidden)
	case "careless":
		fault = func(*http.Request) s3test.Fault { return s3test.IgnoreConditions }
	case "outage":
		fault = later(func(*http.Request) s3test.Fault { return s3test.CutAnswer })
	case "replace":
		content := ts.ReadFile(args[1])
		var once sync.Once // a second request might still be storing when the script has ended
		fault = later(func(r *http.Request) s3test.Fault {
			once.Do(func() { b.Put(strings.TrimPrefix(r.URL.Path, "/"+b.Name+"/"), content) })
			return s3test.None
		})
	case "hang":
		reached := ts.MkAbs(args[1])
		fault = func(r *http.Request) s3test.Fault {
			// A reader looks at both ends of a file before any output is started.
			if !strings.HasPrefix(r.Header.Get("Range"), fmt.Sprintf("bytes=%d-", 8<<20)) {
				return s3test.None
			}
			_ = os.WriteFile(reached, nil, 0o666) // the script fails if it does not come
			<-r.Context().Done()
			return s3test.DropRequest
		}
	default:
		ts.Fatalf("there is no fault %q", args[0])
	}
	b.fault.Store(&fault)
}

func atCompletion(text string, fault s3test.Fault) func(*http.Request) s3test.Fault {
	return func(r *http.Request) s3test.Fault {
		if r.Method == http.MethodPost && r.URL.Query().Has("uploadId") && strings.Contains(r.URL.Path, text) {
			return fault
		}
		return s3test.None
	}
}

func (b *scriptBucket) await(ts *testscript.TestScript, _ bool, args []string) {
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if _, err := os.Stat(ts.MkAbs(args[0])); err == nil && slices.Contains(b.Uploads(), args[1]) {
			return
		}
	}
	ts.Fatalf("%s did not both appear", args)
}

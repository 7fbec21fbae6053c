package s3_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/sluice-etl/sluice/internal/testing/s3test"
	"github.com/sluice-etl/sluice/runtime/storage"
)

func mock(t *testing.T, serve http.HandlerFunc, variables ...string) storage.Bucket {
	t.Helper()
	mock := httptest.NewServer(serve)
	t.Cleanup(mock.Close)
	return open(t, server.Bucket(t), append(variables, "AWS_ENDPOINT_URL="+mock.URL)...)
}

func TestABucketNamesItsRegionOnce(t *testing.T) {
	var requests atomic.Int32
	store := mock(t, func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		if !strings.Contains(r.Header.Get("Authorization"), "/eu-north-1/") {
			w.Header().Set("X-Amz-Bucket-Region", "eu-north-1")
			w.WriteHeader(http.StatusMovedPermanently)
		}
	}, "AWS_REGION=", "AWS_MAX_ATTEMPTS=1")
	for range 2 {
		_, err := store.Stat(t.Context(), "s3://lake/a")
		must(t, err)
	}
	if requests.Load() != 3 {
		t.Errorf("two objects took %d requests", requests.Load())
	}
}

func TestAPageOfAnotherServerIsNoEmptyBucket(t *testing.T) {
	for _, page := range []string{"", "<html><body>Welcome</body></html>", "<ListBucketResult><IsTruncated>false</IsTruncated><Contents><Key>a"} {
		store := mock(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, page) }, "AWS_MAX_ATTEMPTS=1")
		if objects, err := store.List(t.Context(), "s3://lake/"); err == nil {
			t.Errorf("%q lists %v", page, objects)
		}
	}
}

func TestACompletionNeedsItsVerdict(t *testing.T) {
	for _, verdict := range []string{"", "  ", "<Error><Code>InternalError</Code></Error>"} {
		store := mock(t, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Query().Has("uploads") {
				fmt.Fprint(w, "<InitiateMultipartUploadResult><UploadId>1</UploadId></InitiateMultipartUploadResult>")
			} else if r.Method == http.MethodPost {
				fmt.Fprint(w, verdict)
			}
		}, "AWS_MAX_ATTEMPTS=1")
		upload, err := store.Stage(t.Context(), "s3://lake/a")
		must(t, err)
		if err := upload.Complete(); !errors.Is(err, storage.ErrUnsure) {
			t.Errorf("%q gives %v", verdict, err)
		}
	}
}

func TestAServerThatIgnoresAConditionIsFoundOut(t *testing.T) {
	for _, ignored := range []string{"", "If-Match", "If-None-Match"} {
		var requests atomic.Int32
		b := server.Bucket(t)
		store := open(t, b.Through(func(r *http.Request) s3test.Fault {
			requests.Add(1)
			if r.Method == http.MethodPost && r.Header.Get(ignored) != "" {
				return s3test.IgnoreConditions
			}
			return s3test.None
		}))
		err := store.CheckConditions(t.Context(), b.URL("out/log.csv"))
		if (err == nil) != (ignored == "") || err != nil && err.Error() != "the server ignores "+ignored {
			t.Errorf("a server that ignores %q gives %v", ignored, err)
		}
		if b.Keys() != nil || b.Uploads() != nil {
			t.Errorf("the test has left %v and %v", b.Keys(), b.Uploads())
		}
		if before := requests.Load(); err == nil && (store.CheckConditions(t.Context(), b.URL("other")) != nil || requests.Load() != before) {
			t.Error("the bucket is tested twice")
		}
	}
}

package s3_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/sluice-etl/sluice/internal/testing/s3test"
)

func TestEachPageOfAListingHasItsOwnAttempts(t *testing.T) {
	const pages = 4
	var requests atomic.Int32
	lister := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1)%2 == 1 {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		page, _ := strconv.Atoi(r.FormValue("continuation-token")) // the first has none
		fmt.Fprintf(w, `<ListBucketResult><IsTruncated>%t</IsTruncated><NextContinuationToken>%d</NextContinuationToken>
			<Contents><Key>%d</Key></Contents></ListBucketResult>`, page+1 < pages, page+1, page)
	}))
	defer lister.Close()
	b := server.Bucket(t)
	objects, err := open(t, b, "AWS_ENDPOINT_URL="+lister.URL, "AWS_MAX_ATTEMPTS=2").List(t.Context(), b.URL(""))
	if err != nil || len(objects) != pages || requests.Load() != 2*pages {
		t.Errorf("%d requests listed %v, %v", requests.Load(), objects, err)
	}
}

func TestAListingThatHangsEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	b := server.Bucket(t).Through(func(*http.Request) s3test.Fault {
		cancel()
		<-t.Context().Done()
		return s3test.DropRequest
	})
	if _, err := open(t, b).List(ctx, b.URL("")); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

package s3_test

import (
	"errors"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/sluice-etl/sluice/internal/testing/s3test"
	"github.com/sluice-etl/sluice/runtime/storage"
)

func TestARefusalSettlesNothingAfterALostAnswer(t *testing.T) {
	for _, region := range []string{"AWS_REGION=us-east-1", "AWS_REGION="} {
		for first, unsure := range map[s3test.Fault]bool{s3test.None: false, s3test.DropAnswer: true} {
			b := server.Bucket(t)
			var completions atomic.Int32
			store := open(t, b.Through(func(r *http.Request) s3test.Fault {
				if r.Method != http.MethodPost || !r.URL.Query().Has("uploadId") {
					return s3test.None
				}
				if completions.Add(1) == 1 && unsure {
					return first
				}
				b.Put("out", "another writer's")
				return s3test.None
			}), region)
			upload, err := store.Stage(t.Context(), b.URL("out"))
			must(t, err)
			if err := upload.CompleteOver(""); err == nil || errors.Is(err, storage.ErrUnsure) != unsure {
				t.Errorf("%s, fault %d: %v", region, first, err)
			}
		}
	}
}

package s3_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/sluice-etl/sluice/runtime/storage"
)

func TestOnlyABusyIssuerIsAskedAgain(t *testing.T) {
	b, token := server.Bucket(t), filepath.Join(t.TempDir(), "token")
	b.Put("a", "1")
	must(t, os.WriteFile(token, []byte("identity"), 0o600))
	const (
		identity  = "AWS_WEB_IDENTITY_TOKEN_FILE=$TOKEN AWS_ROLE_ARN=role AWS_ENDPOINT_URL_STS=$ROLES"
		container = "AWS_CONTAINER_CREDENTIALS_FULL_URI=$ROLES/loader"
		instance  = "AWS_EC2_METADATA_DISABLED= AWS_EC2_METADATA_SERVICE_ENDPOINT=$ROLES"
	)
	for name, c := range map[string]struct {
		variables, code string
		status          int
		transient       bool
	}{
		"unavailable": {identity, "ServiceUnavailable", 503, true},
		"throttled":   {identity, "Throttling", 400, true},
		"container":   {container, "", 429, true},
		"instance":    {instance, "", 500, true},
		"denied":      {identity, "AccessDenied", 403, false},
		"no role":     {instance, "", 404, false},
	} {
		t.Run(name, func(t *testing.T) {
			var requests atomic.Int32
			var mended atomic.Bool
			roles := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if mended.Load() {
					issuer(w, r)
					return
				}
				if r.Method != http.MethodPut { // an instance is asked for a token first
					requests.Add(1)
				}
				w.WriteHeader(c.status)
				fmt.Fprintf(w, `<ErrorResponse xmlns="https://sts.amazonaws.com/doc/2011-06-15/"><Error><Code>%s</Code></Error></ErrorResponse>`, c.code)
			}))
			defer roles.Close()
			places := strings.NewReplacer("$TOKEN", token, "$ROLES", roles.URL)
			variables := strings.Fields(places.Replace("AWS_ACCESS_KEY_ID= AWS_SECRET_ACCESS_KEY= AWS_MAX_ATTEMPTS=2 " + c.variables))
			store := open(t, b, variables...)
			_, err := store.Stat(t.Context(), b.URL("a"))
			if storage.IsTransient(err) != c.transient || storage.MayPass(err) != c.transient ||
				errors.Is(err, storage.ErrDenied) == c.transient || (requests.Load() == 2) != c.transient {
				t.Fatalf("after %d requests: %v", requests.Load(), err)
			}
			if c.transient {
				mended.Store(true)
				_, err = store.Stat(t.Context(), b.URL("a"))
				must(t, err)
			}
		})
	}
}

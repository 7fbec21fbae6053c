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

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/storage"
	"github.com/sluice-etl/sluice/runtime/s3"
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
			roles := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if requests.Add(1) > 3 {
					issuer(w, r)
					return
				}
				w.WriteHeader(c.status)
				fmt.Fprintf(w, `<ErrorResponse xmlns="https://sts.amazonaws.com/doc/2011-06-15/"><Error><Code>%s</Code></Error></ErrorResponse>`, c.code)
			}))
			defer roles.Close()
			places := strings.NewReplacer("$TOKEN", token, "$ROLES", roles.URL)
			for _, variable := range append(b.Env(), strings.Fields("AWS_ACCESS_KEY_ID= AWS_SECRET_ACCESS_KEY= AWS_MAX_ATTEMPTS=2 "+c.variables)...) {
				name, value, _ := strings.Cut(variable, "=")
				t.Setenv(name, places.Replace(value))
			}
			store, err := s3.Open(engine.Config{Getenv: os.LookupEnv})
			must(t, err)
			_, err = store.Stat(t.Context(), b.URL("a"))
			if storage.IsTransient(err) != c.transient || storage.MayPass(err) != c.transient ||
				errors.Is(err, storage.ErrDenied) == c.transient || (requests.Load() == 2) != c.transient {
				t.Fatalf("after %d requests: %v", requests.Load(), err)
			}
			if c.transient { // the second attempt is served
				_, err = store.Stat(t.Context(), b.URL("a"))
				must(t, err)
			}
		})
	}
}

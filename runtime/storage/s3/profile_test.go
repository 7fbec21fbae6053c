package s3_test

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/credentials/ssocreds"

	"github.com/sluice-etl/sluice/internal/testing/s3test"
	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/storage"
	"github.com/sluice-etl/sluice/runtime/storage/s3"
)

func logIn(t *testing.T, session, token string, until time.Time) {
	t.Helper()
	path, err := ssocreds.StandardCachedTokenFilepath(session)
	must(t, err)
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, fmt.Appendf(nil, `{"accessToken": %q, "expiresAt": %q}`, token, until.Format(time.RFC3339)), 0o600))
}

// An instance's role is at hand throughout, so a profile that is passed over would succeed as another identity.
func TestProfiles(t *testing.T) {
	b, home := server.Bucket(t), t.TempDir()
	b.Put("a", "1")
	var signature atomic.Value
	front := b.Through(func(r *http.Request) s3test.Fault {
		signature.Store(r.Header.Get("Authorization"))
		return s3test.None
	})
	roles := httptest.NewServer(http.HandlerFunc(issuer))
	defer roles.Close()
	var instanceAsked atomic.Bool
	instance := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		instanceAsked.Store(true)
		issuer(w, r)
	}))
	defer instance.Close()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	logIn(t, "fresh", "fresh", time.Now().Add(time.Hour))
	logIn(t, "expired", "fresh", time.Now().Add(-time.Hour))

	const (
		keys = "aws_access_key_id = " + s3test.AccessKey + "\naws_secret_access_key = " + s3test.SecretKey + "\n"
		role = "role_arn = arn:aws:iam::123456789012:role/etl\n"
		sso  = "sso_account_id = 123456789012\nsso_role_name = etl\n"
		rest = "[profile person]\naws_access_key_id = person\naws_secret_access_key = hunter2\n" +
			"[sso-session fresh]\nsso_region = eu-west-1\nsso_start_url = fresh\n" +
			"[sso-session expired]\nsso_region = eu-west-1\nsso_start_url = expired\n"
	)
	for name, c := range map[string]struct{ profile, signed, problem string }{
		"region":           {keys + "region = eu-north-1", "/eu-north-1/s3/", ""},
		"role":             {role + "source_profile = person", s3test.AccessKey, ""},
		"role of no one":   {role + "source_profile = absent", "", "absent"},
		"login":            {sso + "sso_session = fresh", s3test.AccessKey, ""},
		"expired login":    {sso + "sso_session = expired", "", "run aws sso login"},
		"expired, of old":  {sso + "sso_region = eu-west-1\nsso_start_url = expired", "", "run aws sso login"},
		"never logged in":  {sso + "sso_region = eu-west-1\nsso_start_url = never", "", "run aws sso login"},
		"process fails":    {"credential_process = exit 1", "", "cannot get AWS credentials"},
		"process stutters": {"credential_process = echo hunter2", "", "its output is not JSON"},
	} {
		for _, section := range []string{"default", "profile etl"} {
			t.Run(name+"/"+section, func(t *testing.T) {
				file := filepath.Join(home, "config")
				text := fmt.Sprintf("[%s]\nendpoint_url = http://%s\n%s\n%s", section, front.Address, c.profile, rest)
				must(t, os.WriteFile(file, []byte(text), 0o600))
				_, chosen, _ := strings.Cut(section, " ")
				b.Setenv(t, "AWS_ACCESS_KEY_ID=", "AWS_SECRET_ACCESS_KEY=", "AWS_REGION=", "AWS_CONFIG_FILE="+file, "AWS_PROFILE="+chosen,
					"AWS_ENDPOINT_URL_STS="+roles.URL, "AWS_ENDPOINT_URL_SSO="+roles.URL, "AWS_ENDPOINT_URL_SSO_OIDC="+roles.URL,
					"AWS_EC2_METADATA_DISABLED=", "AWS_EC2_METADATA_SERVICE_ENDPOINT="+instance.URL, "AWS_ENDPOINT_URL=")
				signature.Store("")
				store, err := s3.Open(engine.Config{})
				if err == nil {
					_, err = store.Stat(t.Context(), b.URL("a"))
				}
				said := fmt.Sprint(err)
				if (err == nil) != (c.problem == "") || !strings.Contains(said, c.problem) || strings.Contains(said, "hunter2") ||
					errors.Is(err, fs.ErrNotExist) || storage.IsTransient(err) {
					t.Errorf("got %v, want %q", err, c.problem)
				}
				if signed := signature.Load().(string); instanceAsked.Swap(false) || !strings.Contains(signed, c.signed) || (signed == "") != (c.signed == "") {
					t.Errorf("the instance was asked, or the request was signed %q", signed)
				}
			})
		}
	}
}

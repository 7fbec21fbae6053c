package s3_test

import (
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice-etl/sluice/internal/testing/s3test"
	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/storage/s3"
)

// issuer plays every service that hands out the keys of a role.
func issuer(w http.ResponseWriter, r *http.Request) {
	const expiry = "2999-01-01T00:00:00Z"
	switch {
	case r.FormValue("WebIdentityToken") == "identity":
		fmt.Fprintf(w, `<AssumeRoleWithWebIdentityResponse xmlns="https://sts.amazonaws.com/doc/2011-06-15/"><AssumeRoleWithWebIdentityResult><Credentials>
			<AccessKeyId>%s</AccessKeyId><SecretAccessKey>%s</SecretAccessKey><Expiration>%s</Expiration>
			</Credentials></AssumeRoleWithWebIdentityResult></AssumeRoleWithWebIdentityResponse>`, s3test.AccessKey, s3test.SecretKey, expiry)
	case r.FormValue("Action") == "AssumeRole" && strings.Contains(r.Header.Get("Authorization"), "Credential=person/"):
		fmt.Fprintf(w, `<AssumeRoleResponse><AssumeRoleResult><Credentials>
			<AccessKeyId>%s</AccessKeyId><SecretAccessKey>%s</SecretAccessKey><Expiration>%s</Expiration>
			</Credentials></AssumeRoleResult></AssumeRoleResponse>`, s3test.AccessKey, s3test.SecretKey, expiry)
	case r.Header.Get("X-Amz-Sso_bearer_token") == "fresh":
		fmt.Fprintf(w, `{"roleCredentials": {"accessKeyId": %q, "secretAccessKey": %q, "expiration": 32000000000000}}`, s3test.AccessKey, s3test.SecretKey)
	case r.Method == http.MethodPut: // an instance's token
		w.Header().Set("X-Aws-Ec2-Metadata-Token-Ttl-Seconds", "300")
		fmt.Fprint(w, "token")
	case strings.HasSuffix(r.URL.Path, "/loader"):
		fmt.Fprintf(w, `{"Code": "Success", "AccessKeyId": %q, "SecretAccessKey": %q, "Expiration": %q}`, s3test.AccessKey, s3test.SecretKey, expiry)
	default:
		fmt.Fprint(w, "loader")
	}
}

func TestSettings(t *testing.T) {
	b, dir := server.Bucket(t), t.TempDir()
	b.Put("a", "1")
	roles := httptest.NewServer(http.HandlerFunc(issuer))
	defer roles.Close()
	secure := httptest.NewUnstartedServer(httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: b.Address}))
	secure.Config.ErrorLog = log.New(io.Discard, "", 0)
	secure.StartTLS()
	defer secure.Close()
	for name, text := range map[string]string{
		"credentials": fmt.Sprintf("[etl]\naws_access_key_id = %s\naws_secret_access_key = %s\n", s3test.AccessKey, s3test.SecretKey),
		"token":       "identity",
		"ca.pem":      string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw})),
	} {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	const noKeys = "AWS_ACCESS_KEY_ID= AWS_SECRET_ACCESS_KEY= "
	places := strings.NewReplacer("$DIR", dir, "$ROLES", roles.URL, "$SECURE", secure.URL)
	for name, c := range map[string]struct{ variables, problem string }{
		"no region":      {"AWS_REGION=", ""},
		"profile":        {noKeys + "AWS_SHARED_CREDENTIALS_FILE=$DIR/credentials AWS_PROFILE=etl", ""},
		"web identity":   {noKeys + "AWS_WEB_IDENTITY_TOKEN_FILE=$DIR/token AWS_ROLE_ARN=role AWS_ENDPOINT_URL_STS=$ROLES", ""},
		"container":      {noKeys + "AWS_CONTAINER_CREDENTIALS_FULL_URI=$ROLES/loader", ""},
		"instance":       {noKeys + "AWS_EC2_METADATA_DISABLED= AWS_EC2_METADATA_SERVICE_ENDPOINT=$ROLES", ""},
		"own authority":  {"AWS_ENDPOINT_URL_S3=$SECURE AWS_CA_BUNDLE=$DIR/ca.pem", ""},
		"untrusted":      {"AWS_ENDPOINT_URL_S3=$SECURE", "set AWS_CA_BUNDLE"},
		"no keys":        {noKeys, "there are no AWS credentials"},
		"half the keys":  {"AWS_ACCESS_KEY_ID=", "set both"},
		"unsigned":       {"AWS_NO_SIGN_REQUEST=true", "check the AWS credentials"},
		"absent profile": {noKeys + "AWS_PROFILE=other AWS_EC2_METADATA_DISABLED= AWS_EC2_METADATA_SERVICE_ENDPOINT=$ROLES", "profile, other"},
		"password":       {"AWS_ENDPOINT_URL=http://me:hunter2@" + b.Address, "with no user"},
		"attempts":       {"AWS_MAX_ATTEMPTS=-1", "at least 1"},
	} {
		t.Run(name, func(t *testing.T) {
			b.Setenv(t, strings.Fields(places.Replace(c.variables))...)
			store, err := s3.Open(engine.Config{})
			if err == nil {
				_, err = store.Stat(t.Context(), b.URL("a"))
			}
			text := fmt.Sprint(err)
			if (err == nil) != (c.problem == "") || !strings.Contains(text, c.problem) || strings.Contains(text, "hunter2") || errors.Is(err, fs.ErrNotExist) {
				t.Errorf("got %v, want %q", err, c.problem)
			}
		})
	}
}

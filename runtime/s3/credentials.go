package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/sluice-etl/sluice/runtime/internal/storage"
	"github.com/sluice-etl/sluice/runtime/logs"
)

var errNoCredentials = refusal{"there are no AWS credentials; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, " +
	"or AWS_PROFILE, or AWS_NO_SIGN_REQUEST=true for a public bucket", storage.ErrDenied}

// credentials picks their source in the order that AWS's own tools follow.
func (e environment) credentials(log *logs.Logger) (*credentials.Credentials, error) {
	id, secret, token := e.first("AWS_ACCESS_KEY_ID"), e.first("AWS_SECRET_ACCESS_KEY"), e.first("AWS_SESSION_TOKEN")
	log.Hide(secret)
	log.Hide(token)
	switch {
	case e.enabled("AWS_NO_SIGN_REQUEST"):
		return credentials.NewStatic("", "", "", credentials.SignatureAnonymous), nil
	case id != "" && secret != "":
		return credentials.NewStaticV4(id, secret, token), nil
	case id != "" || secret != "":
		return nil, errors.New("only one of AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY is set; set both")
	case e.first("AWS_WEB_IDENTITY_TOKEN_FILE") != "" && e.first("AWS_PROFILE") == "":
		return credentials.New(&sources{list: []credentials.Provider{role(e.first("AWS_ENDPOINT_URL_STS"), http.ProxyFromEnvironment)}, expected: "the web identity"}), nil
	}
	s := &sources{list: []credentials.Provider{&credentials.FileAWSCredentials{Profile: e.first("AWS_PROFILE")}}}
	switch {
	case e.first("AWS_PROFILE") != "": // no other identity may stand in for it
		s.expected = fmt.Sprintf("the profile %q", e.first("AWS_PROFILE"))
	case e.first("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "AWS_CONTAINER_CREDENTIALS_FULL_URI") != "":
		s.list, s.expected = append(s.list, role("", nil)), "the container's role"
	case !e.enabled("AWS_EC2_METADATA_DISABLED"):
		s.list = append(s.list, role(e.first("AWS_EC2_METADATA_SERVICE_ENDPOINT"), nil))
	}
	return credentials.New(s), nil
}

// role gives up soon, since most machines have no service to ask.
func role(endpoint string, proxy func(*http.Request) (*url.URL, error)) credentials.Provider {
	transport := &http.Transport{Proxy: proxy, DialContext: (&net.Dialer{Timeout: 2 * time.Second}).DialContext}
	return &credentials.IAM{Endpoint: endpoint, Client: &http.Client{Transport: issuer{transport}, Timeout: 10 * time.Second}}
}

// sources takes keys from the first provider that has some. The library's own chain would hide why there are none,
// and go on without signing.
type sources struct {
	list []credentials.Provider
	// expected names the last of the list, if the environment asks for it.
	expected string
	chosen   credentials.Provider
}

func (s *sources) RetrieveWithCredContext(cc *credentials.CredContext) (value credentials.Value, err error) {
	for _, provider := range s.list {
		if value, err = provider.RetrieveWithCredContext(cc); err == nil && value.AccessKeyID != "" {
			s.chosen = provider
			return value, nil
		}
	}
	switch {
	case s.expected == "" && s.chosen == nil && !overloaded(err):
		return value, errNoCredentials
	case err == nil:
		err = errors.New("it holds no keys")
	}
	source := "the instance's role"
	if s.chosen != nil {
		source = "their earlier source"
	}
	// Only the text is kept, or a missing file of credentials would pass for a missing object.
	text := fmt.Sprintf("cannot get AWS credentials from %s: %v", cmp.Or(s.expected, source), err)
	if overloaded(err) || disconnected(err) {
		return value, storage.Transient(errors.New(text))
	}
	return value, refusal{text, storage.ErrDenied}
}

func (s *sources) Retrieve() (credentials.Value, error) {
	return s.RetrieveWithCredContext(&credentials.CredContext{Context: context.Background()})
}

func (s *sources) IsExpired() bool { return s.chosen == nil || s.chosen.IsExpired() }

package s3

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/ec2rolecreds"
	"github.com/aws/aws-sdk-go-v2/credentials/ssocreds"
	"github.com/aws/smithy-go/logging"

	"github.com/sluice-etl/sluice/runtime/logs"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/storage"
)

const (
	defaultAttempts = 8
	// defaultRegion serves until a bucket names its own.
	defaultRegion = "us-east-1"
	// connectTimeout is how long a connection may take to open, and a service to hand out credentials.
	connectTimeout = 10 * time.Second
	// idleTimeout is how long a connection may carry nothing before it counts as lost.
	idleTimeout = time.Minute
)

// settings are those that AWS's own tools would find, and the few that only Sluice reads.
type settings struct {
	aws.Config
	attempts, partSize int
}

func loadSettings(log *logs.Logger) (s settings, err error) {
	secret := os.Getenv("AWS_SECRET_ACCESS_KEY")
	log.Hide(secret)
	log.Hide(os.Getenv("AWS_SESSION_TOKEN"))
	options := []func(*config.LoadOptions) error{
		config.WithDefaultRegion(defaultRegion),
		config.WithHTTPClient(awshttp.NewBuildableClient().WithTimeout(connectTimeout)),
		config.WithLogger(logging.Nop{}),
		// The SDK would not repeat a response that is cut short, so try does the repeating.
		config.WithRetryer(func() aws.Retryer { return aws.NopRetryer{} }),
	}
	unsigned, _ := strconv.ParseBool(os.Getenv("AWS_NO_SIGN_REQUEST")) // anything else is false
	if unsigned {
		options = append(options, config.WithCredentialsProvider(aws.AnonymousCredentials{}))
	} else if (secret == "") != (os.Getenv("AWS_ACCESS_KEY_ID") == "") { // the loader would go on to another identity
		return s, errors.New("only one of AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY is set; set both")
	}

	if s.Config, err = config.LoadDefaultConfig(context.Background(), options...); err != nil {
		return s, fmt.Errorf("the AWS settings cannot be used: %w", err)
	}
	if !unsigned {
		s.Credentials = &issuer{provider: s.Credentials}
	}
	if s.attempts, err = s.maxAttempts(); err != nil {
		return s, err
	}
	s.partSize, err = chosenPartSize()
	return s, err
}

// maxAttempts asks the sources itself, since the loader skips the setting when it is given a retryer.
func (s settings) maxAttempts() (int, error) {
	for _, source := range s.ConfigSources {
		attempts := 0
		switch source := source.(type) {
		case config.EnvConfig:
			attempts = source.RetryMaxAttempts
		case config.SharedConfig:
			attempts = source.RetryMaxAttempts
		}
		if attempts < 0 {
			return 0, errors.New("AWS_MAX_ATTEMPTS must be a whole number of at least 1")
		}
		if attempts > 0 {
			return attempts, nil
		}
	}
	return defaultAttempts, nil
}

func chosenPartSize() (int, error) {
	text := os.Getenv(partSizeVariable)
	if text == "" {
		return 0, nil
	}
	size, err := report.ParseBytes(text)
	if err != nil || size < 5<<20 || size > 1<<30 {
		return 0, errors.New(partSizeVariable + " must be a size from 5MiB to 1GiB")
	}
	return int(size), nil
}

func checkEndpoint(endpoint *string) error {
	if endpoint == nil {
		return nil
	}
	u, err := url.Parse(*endpoint)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" ||
		u.User != nil || strings.Trim(u.Path, "/") != "" {
		// The value is not shown, since it may hold a password.
		return errors.New("AWS_ENDPOINT_URL, or the profile's endpoint_url, must be " +
			"http://HOST[:PORT] or https://HOST[:PORT], with no user and no path")
	}
	return nil
}

// httpClient returns the client for the objects. It trusts the authorities that the loader has found.
func (s settings) httpClient() *http.Client {
	dialer := &net.Dialer{Timeout: connectTimeout}
	transport := &http.Transport{
		Proxy: http.ProxyFromEnvironment, MaxIdleConnsPerHost: 64,
		TLSClientConfig:    s.HTTPClient.(*awshttp.BuildableClient).GetTransport().TLSClientConfig,
		DisableCompression: true, // an object's bytes are wanted as they are stored
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := dialer.DialContext(ctx, network, address)
			if err != nil {
				return nil, err
			}
			return idleConn{conn}, nil
		},
	}
	transport.TLSClientConfig.NextProtos = nil // HTTP/2 would put every part on one connection
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &http.Client{Transport: postWatcher{transport}, CheckRedirect: stay}
}

// idleConn is a connection that fails once it has been silent in both directions.
type idleConn struct{ net.Conn }

func (w idleConn) Read(p []byte) (int, error) {
	_ = w.SetDeadline(time.Now().Add(idleTimeout)) // the read tells of a closed connection
	return w.Conn.Read(p)
}

func (w idleConn) Write(p []byte) (int, error) {
	_ = w.SetDeadline(time.Now().Add(idleTimeout)) // the write tells of a closed connection
	return w.Conn.Write(p)
}

var errNoCredentials = refusal{"there are no AWS credentials; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, " +
	"or AWS_PROFILE, or AWS_NO_SIGN_REQUEST=true for a public bucket", storage.ErrDenied}

// issuer rewords the errors of the one source of credentials that the loader has chosen.
type issuer struct {
	provider aws.CredentialsProvider
	served   atomic.Bool
}

// issuerError carries such an error through the client, which puts its own words around it.
type issuerError struct{ error }

func (i *issuer) Retrieve(ctx context.Context) (aws.Credentials, error) {
	keys, err := i.provider.Retrieve(ctx)
	if err != nil {
		return keys, issuerError{i.reword(err)}
	}
	i.served.Store(true)
	return keys, nil
}

func (i *issuer) reword(err error) error {
	// Only the text is kept, or a missing file would pass for a missing object.
	text := "cannot get AWS credentials: " + strings.TrimPrefix(err.Error(), "failed to refresh cached credentials, ")
	if before, _, quotes := strings.Cut(text, "parse failed of process output"); quotes {
		text = before + "its output is not JSON" // the rest may hold the secret
	}
	switch {
	case busy(answerOf(err).status) || throttled(answerOf(err).code):
		return storage.Transient(errors.New(text))
	case aws.IsCredentialsProvider(i.provider, (*ec2rolecreds.Provider)(nil)) && !i.served.Load():
		return errNoCredentials // the instance's role is the last resort, and most machines have none
	case isTransient(err):
		return storage.Transient(errors.New(text))
	case aws.IsCredentialsProvider(i.provider, (*ssocreds.Provider)(nil)):
		text += "; run aws sso login"
	}
	return refusal{text, storage.ErrDenied}
}

// throttled knows the codes by which an issuer says that it is busy, under the status 400.
func throttled(code string) bool {
	codes := []string{"Throttling", "ThrottlingException", "RequestLimitExceeded", "IDPCommunicationError"}
	return slices.Contains(codes, code)
}

package s3

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials/ec2rolecreds"
	"github.com/aws/aws-sdk-go-v2/credentials/ssocreds"

	"github.com/sluice-etl/sluice/runtime/storage"
)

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

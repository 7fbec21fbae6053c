package s3

import (
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"

	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/sluice-etl/sluice/runtime/internal/storage"
)

// issuer is the way to a service that hands out keys. It marks a busy answer, whose status the library would drop.
type issuer struct{ http.RoundTripper }

func (i issuer) RoundTrip(r *http.Request) (*http.Response, error) {
	answer, err := i.RoundTripper.RoundTrip(r)
	if err != nil || !busy(answer.StatusCode) {
		return answer, err
	}
	_ = answer.Body.Close() // the status says enough
	return nil, storage.Transient(errors.New("the service answers " + answer.Status))
}

// overloaded reports whether an issuer has answered that it cannot serve just now.
func overloaded(err error) bool {
	answer, _ := errors.AsType[credentials.ErrorResponse](err)
	switch answer.STSError.Code { // these come with the status 400
	case "Throttling", "ThrottlingException", "RequestLimitExceeded", "IDPCommunicationError":
		return true
	}
	return storage.IsTransient(err)
}

// disconnected reports whether an issuer could not be reached, or its answer was lost.
func disconnected(err error) bool {
	_, asking := errors.AsType[*url.Error](err)
	_, reading := errors.AsType[*net.OpError](err)
	return (asking || reading || errors.Is(err, io.ErrUnexpectedEOF)) && passing(err)
}

package driver

import (
	"crypto/tls"
	"errors"
	"net/netip"
	"net/url"
	"strings"

	"github.com/sluice-etl/sluice/runtime/report"
)

// ErrMalformedURL does not quote the URL, which may hold a password.
var ErrMalformedURL = report.Errorf("the url is malformed; " +
	"write it as DRIVER://user@host:port/database, and give the password apart")

// ParseURL reads the URL of a server, with the user and password of the settings if they have any.
func (s Settings) ParseURL() (*url.URL, error) {
	u, err := url.Parse(s.URL)
	if err != nil || u.Fragment != "" || strings.Contains(u.Path, "@") {
		u, err = url.Parse(escapeUser(s.URL))
	}
	if err != nil || u.Scheme == "" || u.Opaque != "" {
		return nil, ErrMalformedURL
	}
	user, password := u.User.Username(), s.Password
	if s.User != "" {
		user = s.User
	}
	if password == "" {
		password, _ = u.User.Password()
	}
	if password != "" {
		u.User = url.UserPassword(user, password)
	} else if user != "" {
		u.User = url.User(user)
	}
	return u, nil
}

// escapeUser mends a URL whose password was pasted in as it is.
func escapeUser(text string) string {
	scheme, rest, _ := strings.Cut(text, "://")
	at := strings.LastIndexByte(rest, '@')
	if at < 0 {
		return text
	}
	user, password, _ := strings.Cut(rest[:at], ":")
	return scheme + "://" + url.UserPassword(user, password).String() + rest[at:]
}

// OnThisHost reports whether a server's host is reached without a network.
func OnThisHost(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}

// BadCertificate reports whether an error is a certificate that does not prove who the server is.
func BadCertificate(err error) bool {
	_, bad := errors.AsType[*tls.CertificateVerificationError](err)
	return bad
}

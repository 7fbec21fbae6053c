// Package mailtest runs a real SMTP server on loopback, for tests.
package mailtest

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"io"
	"log"
	"mime"
	"mime/multipart"
	"mime/quotedprintable"
	"net"
	"net/mail"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"
)

// The only login that a server accepts, and the recipients that it does not take at once.
const (
	User     = "etl"
	Password = `>a"b: #c@/`

	Gone = "gone@example.com" // refused for good
	Busy = "busy@example.com" // put off every other time
	Full = "full@example.com" // put off every time
)

// A server announces that it takes a mail of up to MaxBytes, as Postfix does. It refuses a mail with an attachment
// called Banned, and puts off one with Stuck every time.
const (
	MaxBytes = 10_240_000
	Banned   = "report.exe"
	Stuck    = "report.zip"
)

// Server keeps the mail that it is sent.
type Server struct {
	// Address is host:port, and CAFile holds the server's certificate.
	Address, CAFile string

	mu       sync.Mutex
	received []Mail
	busy     bool
}

// Mail is a message as a mail program would show it, with the way in which it came.
type Mail struct {
	Recipients          []string
	Encrypted, LoggedIn bool
	Header              mail.Header
	Subject, Text       string
	Attachments         map[string]string
}

// Start starts a server that lasts as long as the test. The mode is starttls, tls or none.
func Start(t testing.TB, mode string) *Server {
	t.Helper()
	s := &Server{CAFile: filepath.Join(t.TempDir(), "ca.pem")}
	server := smtp.NewServer(smtp.BackendFunc(func(conn *smtp.Conn) (smtp.Session, error) { return &session{server: s, conn: conn}, nil }))
	server.ErrorLog = log.New(io.Discard, "", 0)
	server.MaxMessageBytes = MaxBytes
	config, err := selfSigned(s.CAFile)
	if err != nil {
		t.Fatal(err)
	}
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	switch s.Address = listener.Addr().String(); mode {
	case "starttls":
		server.TLSConfig = config
	case "tls":
		listener = tls.NewListener(listener, config)
	}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _, _ = server.Close(), listener.Close() })
	return s
}

// Take returns the mail that has come since the last call.
func (s *Server) Take() (received []Mail) {
	s.mu.Lock()
	defer s.mu.Unlock()
	received, s.received = s.received, nil
	return received
}

func selfSigned(caFile string) (*tls.Config, error) {
	public, private, err := ed25519.GenerateKey(rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{NotAfter: time.Now().Add(24 * time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		return nil, err
	}
	config := &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: private}}}
	return config, os.WriteFile(caFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), 0o666)
}

type session struct {
	server     *Server
	conn       *smtp.Conn
	loggedIn   bool
	recipients []string
}

func (s *session) AuthMechanisms() []string { return []string{sasl.Plain} }

func (s *session) Auth(string) (sasl.Server, error) {
	return sasl.NewPlainServer(func(_, user, password string) error {
		if s.loggedIn = user == User && password == Password; !s.loggedIn {
			return smtp.ErrAuthFailed
		}
		return nil
	}), nil
}

func (s *session) Mail(string, *smtp.MailOptions) error { return nil }

func (s *session) Rcpt(to string, _ *smtp.RcptOptions) error {
	if to == Gone {
		return &smtp.SMTPError{Code: 550, Message: "no such user"}
	}
	s.server.mu.Lock()
	defer s.server.mu.Unlock()
	if to == Busy {
		s.server.busy = !s.server.busy
	}
	if to == Full || to == Busy && s.server.busy {
		return &smtp.SMTPError{Code: 450, Message: "try again later"}
	}
	s.recipients = append(s.recipients, to)
	return nil
}

func (s *session) Reset() { s.recipients = nil }

func (s *session) Logout() error { return nil }

func (s *session) Data(r io.Reader) error {
	message, err := mail.ReadMessage(r)
	if err != nil {
		return err
	}
	m := Mail{Recipients: slices.Clone(s.recipients), LoggedIn: s.loggedIn, Header: message.Header, Attachments: map[string]string{}}
	_, m.Encrypted = s.conn.TLSConnectionState()
	m.Subject, err = new(mime.WordDecoder).DecodeHeader(message.Header.Get("Subject"))
	if err := errors.Join(err, m.readPart(message.Header.Get, "", message.Body)); err != nil {
		return err
	}
	if _, stuck := m.Attachments[Stuck]; stuck {
		return &smtp.SMTPError{Code: 451, Message: "the scanner timed out"}
	}
	if _, banned := m.Attachments[Banned]; banned {
		return &smtp.SMTPError{Code: 554, Message: "this kind of file is not allowed"}
	}
	s.server.mu.Lock()
	defer s.server.mu.Unlock()
	s.server.received = append(s.server.received, m)
	return nil
}

func (m *Mail) readPart(header func(string) string, fileName string, body io.Reader) error {
	if _, params, _ := mime.ParseMediaType(header("Content-Type")); params["boundary"] != "" {
		for parts := multipart.NewReader(body, params["boundary"]); ; {
			part, err := parts.NextRawPart()
			if errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return err
			}
			if err := m.readPart(part.Header.Get, part.FileName(), part); err != nil {
				return err
			}
		}
	}
	if header("Content-Transfer-Encoding") == "base64" {
		body = base64.NewDecoder(base64.StdEncoding, body)
	} else {
		body = quotedprintable.NewReader(body)
	}
	content, err := io.ReadAll(body)
	if fileName == "" {
		m.Text = strings.ReplaceAll(string(content), "\r\n", "\n")
	} else {
		m.Attachments[fileName] = string(content)
	}
	return err
}

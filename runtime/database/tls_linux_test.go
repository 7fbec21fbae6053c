package database_test

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"math/big"
	"net"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sluice-etl/sluice/internal/testing/dbtest"
	"github.com/sluice-etl/sluice/runtime/database/driver"
)

// The addresses are not those of loopback, and exist only in the test's own network namespace. The servers' certificate
// is for the first.
const certified, uncertified = "192.0.2.1", "192.0.2.2"

// inNamespace runs the test again in a process with a network of its own, and reports whether this is that process.
// A thread alone would not do: a driver may dial from any goroutine.
func inNamespace(t *testing.T) bool {
	if testing.Short() {
		t.Skip("-short starts no database server")
	}
	const marker = "SLUICE_TEST_NAMESPACE"
	if os.Getenv(marker) != "" {
		addAddresses(t)
		return true
	}
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), marker+"=1")
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET}
	output, err := cmd.CombinedOutput()
	switch {
	case errors.Is(err, syscall.EPERM) && os.Getenv("CI") == "":
		t.Skip("cannot make a network namespace:", err)
	case err != nil:
		t.Fatalf("%v\n%s", err, output)
	case !bytes.Contains(output, []byte("--- PASS: "+t.Name()+" ")) || bytes.Contains(output, []byte("--- SKIP")):
		t.Skipf("%s", output)
	}
	return false
}

func addAddresses(t *testing.T) {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	need(t, err)
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	need(t, err)
	request.SetUint16(unix.IFF_UP)
	need(t, unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request))
	// All the addresses of a network on the loopback device are the host's own.
	request, err = unix.NewIfreq("lo:1")
	need(t, err)
	need(t, request.SetInet4Addr(net.ParseIP(certified).To4()))
	need(t, unix.IoctlIfreq(socket, unix.SIOCSIFADDR, request))
}

// relayTo listens on every address of the namespace, and passes each connection to the server.
func relayTo(t *testing.T, server *dbtest.Server) (port int) {
	listener, err := net.Listen("tcp4", ":0")
	need(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	pump := func(to, from net.Conn) {
		defer to.Close()
		_, _ = io.Copy(to, from) // either end may hang up
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			if far, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", server.Port)); err == nil {
				go pump(far, client)
				go pump(client, far)
			}
		}
	}()
	return listener.Addr().(*net.TCPAddr).Port
}

// issue gives a server the files of a new authority, and of a certificate and key that it has signed.
func issue(t *testing.T, server *dbtest.Server, name string) (authority, certificate, key string) {
	write := func(suffix, kind string, der []byte, err error) string {
		need(t, err)
		path, err := server.WriteFile(name+suffix, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
		need(t, err)
		return path
	}
	signer, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	need(t, err)
	own, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	need(t, err)
	from, until := time.Now().Add(-time.Hour), time.Now().Add(time.Hour)
	root := &x509.Certificate{
		SerialNumber: big.NewInt(1), Subject: pkix.Name{CommonName: name}, NotBefore: from, NotAfter: until,
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
	leaf := &x509.Certificate{
		SerialNumber: big.NewInt(2), Subject: pkix.Name{CommonName: "server"}, NotBefore: from, NotAfter: until,
		IPAddresses: []net.IP{net.ParseIP(certified)},
	}
	der, err := x509.CreateCertificate(rand.Reader, root, root, signer.Public(), signer)
	authority = write("-ca.pem", "CERTIFICATE", der, err)
	der, err = x509.CreateCertificate(rand.Reader, leaf, root, own.Public(), signer)
	certificate = write(".pem", "CERTIFICATE", der, err)
	der, err = x509.MarshalPKCS8PrivateKey(own)
	return authority, certificate, write(".key", "PRIVATE KEY", der, err)
}

// greeting connects, and returns "encrypted", "plain" or the error.
func greeting(t *testing.T, kind, url string) string {
	settings := driver.Settings{
		URL: url, Password: dbtest.Password, ConnectTimeout: time.Minute, LockTimeout: time.Minute, Hide: func(string) {},
	}
	session, err := drivers[dbtest.Driver(kind)].Connect(t.Context(), settings)
	if err != nil {
		return err.Error()
	}
	defer session.Close()
	query := "SHOW SESSION STATUS LIKE 'Ssl_version'"
	if kind == "postgres" {
		query = "SELECT ssl, version FROM pg_stat_ssl WHERE pid = pg_backend_pid()"
	}
	rows, err := driver.Ask(t.Context(), session, query)
	need(t, err)
	if rows[0][1] == "" {
		return "plain"
	}
	return "encrypted"
}

func TestAServerOnAnotherHostMustProveWhoItIs(t *testing.T) {
	if !inNamespace(t) {
		return
	}
	for _, kind := range serverKinds {
		t.Run(kind, func(t *testing.T) {
			server, err := dbtest.Start(kind)
			need(t, err)
			defer server.Stop()
			authority, certificate, key := issue(t, server, "right")
			stranger, _, _ := issue(t, server, "wrong")

			forms := []string{"mysql://sluice@HOST:PORT/?", "sluice@tcp(HOST:PORT)/?"}
			trusting, unchecked, none, remedy := "ssl-ca=", "tls=skip-verify", "tls=false", "ssl-ca=FILE"
			withTLS := []string{"--ssl-cert=" + certificate, "--ssl-key=" + key, "--ssl-ca=" + authority}
			if kind == "postgres" {
				forms = []string{"postgres://sluice@HOST:PORT/postgres?", "user=sluice host=HOST port=PORT dbname=postgres "}
				trusting, unchecked, none, remedy = "sslrootcert=", "sslmode=require", "sslmode=disable", "sslrootcert=FILE"
				withTLS = []string{"--ssl=on", "--ssl_cert_file=" + certificate, "--ssl_key_file=" + key}
			}
			expect := func(cases [][3]string) func(*testing.T) {
				return func(t *testing.T) {
					port := fmt.Sprint(relayTo(t, server))
					for _, form := range forms {
						for _, c := range cases {
							url := strings.NewReplacer("HOST", c[0], "PORT", port).Replace(form) + strings.ReplaceAll(c[1], "/", slash(form))
							if got := greeting(t, kind, url); !strings.Contains(got, c[2]) || strings.Contains(got, "cannot reach") {
								t.Errorf("%s: got %q, want %q", url, got, c[2])
							}
						}
					}
				}
			}
			t.Run("without TLS", expect([][3]string{{certified, "", remedy}, {certified, none, "plain"}, {"127.0.0.1", "", "plain"}}))
			if kind == "postgres" {
				t.Run("by a variable", func(t *testing.T) {
					t.Setenv("PGSSLMODE", "prefer")
					expect([][3]string{{certified, "", "plain"}})(t)
				})
			}

			server.Kill()
			need(t, server.Restart(withTLS...))
			t.Run("with TLS", expect([][3]string{
				{certified, trusting + authority, "encrypted"},
				{certified, "", remedy},
				{certified, trusting + stranger, remedy},
				{uncertified, trusting + authority, remedy},
				{uncertified, unchecked, "encrypted"},
			}))
		})
	}
}

// slash spells one in the value of an option. The form of MySQL's library ends the address at the last.
func slash(form string) string {
	if strings.Contains(form, "tcp(") {
		return "%2F"
	}
	return "/"
}

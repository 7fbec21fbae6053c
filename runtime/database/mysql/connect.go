package mysql

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/sluice-etl/sluice/runtime/database/driver"
	"github.com/sluice-etl/sluice/runtime/report"
)

// configure takes a URL, or the library's own form: user@tcp(host:port)/database.
func configure(settings driver.Settings) (*mysql.Config, error) {
	if !strings.Contains(settings.URL, "://") {
		config, err := mysql.ParseDSN(settings.URL)
		if err != nil || settings.URL == "" {
			return nil, driver.ErrMalformedURL
		}
		config.User, config.Passwd = cmp.Or(settings.User, config.User), cmp.Or(settings.Password, config.Passwd)
		return config, nil
	}
	address, err := settings.ParseURL()
	if err != nil {
		return nil, err
	}
	if address.Scheme != "mysql" && address.Scheme != "mariadb" {
		return nil, report.Errorf("the url must start with mysql://")
	}
	options := address.Query()
	host := cmp.Or(address.Hostname(), "localhost")
	server := "tcp(" + net.JoinHostPort(host, cmp.Or(address.Port(), "3306")) + ")"
	socket := options.Get("socket")
	options.Del("socket")
	if options.Has("password") { // the library would send it as a statement
		return nil, driver.ErrMalformedURL
	}
	if !options.Has("tls") && socket == "" && driver.OnThisHost(host) && !options.Has(authorityKey) {
		options.Set("tls", "preferred")
	}
	config, err := mysql.ParseDSN(server + "/?" + options.Encode())
	if err != nil {
		return nil, err
	}
	if socket != "" {
		config.Net, config.Addr = "unix", socket
	}
	config.User, config.DBName = address.User.Username(), strings.TrimPrefix(address.Path, "/")
	config.Passwd, _ = address.User.Password()
	return config, nil
}

func locate(settings driver.Settings) string {
	config, err := configure(settings)
	if err != nil {
		return ""
	}
	if host, port, err := net.SplitHostPort(config.Addr); err == nil { // a socket has none
		config.Addr = driver.HostAndPort(host, port)
	}
	return config.Addr + "/" + config.DBName
}

// authorityKey is the option that names a file of certificates, as it does for MySQL's own client.
const authorityKey = "ssl-ca"

// secure asks a server on another host for a certificate that proves who it is, unless the url has said what to do.
func secure(config *mysql.Config) error {
	file, named := config.Params[authorityKey]
	delete(config.Params, authorityKey)
	host, _, _ := net.SplitHostPort(config.Addr) // a socket has none
	if config.TLSConfig == "" && config.Net != "unix" && (named || !driver.OnThisHost(host)) {
		config.TLS = &tls.Config{ServerName: host}
	}
	if !named {
		return nil
	}
	if config.TLS == nil || config.TLS.InsecureSkipVerify {
		return report.Errorf("the url has " + authorityKey +
			", but asks for no check of the certificate; remove one or the other")
	}
	certificates, err := os.ReadFile(file)
	if err != nil {
		return report.Errorf("%s: %w", authorityKey, err)
	}
	config.TLS.RootCAs = x509.NewCertPool()
	if !config.TLS.RootCAs.AppendCertsFromPEM(certificates) {
		return report.Errorf("%s: %s holds no certificate in PEM form", authorityKey, file)
	}
	return nil
}

// strictness makes the server refuse what it would otherwise alter, and keeps a slow reader from being cut off.
const strictness = `SET NAMES utf8mb4, net_write_timeout = 3600,
	innodb_lock_wait_timeout = %d, lock_wait_timeout = %[1]d,
	sql_mode = CONCAT(@@sql_mode,
		',STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION,ERROR_FOR_DIVISION_BY_ZERO')`

func connect(ctx context.Context, settings driver.Settings) (driver.Session, error) {
	s, err := open(ctx, settings)
	if err != nil {
		return nil, err
	}
	return s, nil
}

func open(ctx context.Context, settings driver.Settings) (*session, error) {
	config, err := configure(settings)
	if err != nil {
		return nil, err
	}
	settings.Hide(config.Passwd)
	if err := secure(config); err != nil {
		return nil, err
	}
	config.ParseTime, config.ClientFoundRows, config.Logger = false, false, &mysql.NopLogger{}
	config.DialFunc = driver.Gathering(new(net.Dialer).DialContext)
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, settings.ConnectTimeout)
	defer cancel()
	opened, err := connector.Connect(ctx)
	if err != nil {
		return nil, explainRefusal(err, config.Addr)
	}
	s := &session{
		conn: opened.(conn), settings: settings, loaders: map[*driver.Load]*loader{}, locked: map[driver.Name]int64{},
	}
	if err := s.setUp(ctx); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func explainRefusal(err error, address string) error {
	const full = 1040
	if refusal, ok := errors.AsType[*mysql.MySQLError](err); ok && refusal.Number != full {
		return err
	}
	if errors.Is(err, mysql.ErrNoTLS) || driver.BadCertificate(err) {
		return report.Errorf("%w; the server at %s must prove who it is: "+
			"give the url "+authorityKey+"=FILE with the certificate of its authority, "+
			"or tls=skip-verify to skip the check, or tls=false to do without TLS", err, address)
	}
	return report.Errorf("%w at %s: %w", driver.ErrUnreachable, address, err)
}

func (s *session) setUp(ctx context.Context) error {
	// Under a stricter isolation, a transaction could not use a table that was created after it began.
	const isolation = "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED"
	// A server may have it off, and would then drop the work of statements outside a transaction.
	const autocommit = "SET autocommit = 1"
	strict := fmt.Sprintf(strictness, int(s.settings.LockTimeout.Seconds()))
	for _, sql := range []string{strict, liftLimits, autocommit, isolation} {
		if err := s.Exec(ctx, sql); err != nil {
			return err
		}
	}
	version, err := s.ask(ctx, "SELECT version()")
	if err != nil {
		return err
	}
	s.maria = strings.Contains(version[0][0], "MariaDB")
	return s.learnZone(ctx)
}

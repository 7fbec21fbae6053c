package postgres

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/sluice-etl/sluice/runtime/database/driver"
	"github.com/sluice-etl/sluice/runtime/report"
)

// configure takes a URL, or a list of keyword=value. The library's errors may quote either.
func configure(settings driver.Settings) (*pgconn.Config, error) {
	if !strings.Contains(settings.URL, "://") {
		config, err := pgconn.ParseConfig(settings.URL)
		if err != nil || settings.URL == "" {
			return nil, driver.ErrMalformedURL
		}
		config.User, config.Password = cmp.Or(settings.User, config.User), cmp.Or(settings.Password, config.Password)
		return config, nil
	}
	address, err := settings.ParseURL()
	if err != nil {
		return nil, err
	}
	if address.Scheme != "postgres" && address.Scheme != "postgresql" {
		return nil, report.Errorf("the url must start with postgres://")
	}
	password, _ := address.User.Password()
	if options := address.Query(); options.Has("password") {
		password = cmp.Or(password, options.Get("password"))
		options.Del("password")
		address.RawQuery = strings.ReplaceAll(options.Encode(), "+", "%20")
	}
	if address.User != nil {
		address.User = url.User(address.User.Username())
	}
	config, err := pgconn.ParseConfig(address.String())
	if err != nil {
		return nil, err
	}
	config.Password = cmp.Or(password, config.Password)
	return config, nil
}

var searchPathOption = regexp.MustCompile(`search_path=(\S*)`)

// locate also has what the environment or a service file adds to the url.
func locate(settings driver.Settings) string {
	config, err := configure(settings)
	if err != nil {
		return ""
	}
	servers := []string{driver.HostAndPort(config.Host, strconv.Itoa(int(config.Port)))}
	for _, other := range config.Fallbacks {
		servers = append(servers, driver.HostAndPort(other.Host, strconv.Itoa(int(other.Port))))
	}
	slices.Sort(servers)
	text := strings.Join(slices.Compact(servers), ",") + "/" + cmp.Or(config.Database, config.User)
	path := config.RuntimeParams["search_path"]
	if found := searchPathOption.FindStringSubmatch(config.RuntimeParams["options"]); found != nil {
		path = found[1]
	}
	if path != "" {
		text += "?search_path=" + path
	}
	return text
}

// viewQuery gives the schemas in which names are looked for, and the account if row security hides rows from it.
const viewQuery = `
SELECT 'the schemas ' || current_schemas(false)::text || CASE WHEN EXISTS (
	SELECT FROM pg_class WHERE oid IN (SELECT polrelid FROM pg_policy)
		AND strpos(lower($1), lower(relname)) > 0 AND row_security_active(oid)
) THEN ' as ' || current_user ELSE '' END`

// namesMode finds sslmode in either form of address.
var namesMode = regexp.MustCompile(`(^|[\s?&'])sslmode\s*=\s*'?\w`)

// requireTLS replaces the library's default, which takes any certificate or none, for the servers on other hosts. It
// reports whether there was one.
func requireTLS(config *pgconn.Config, address string) (required bool) {
	first := &pgconn.FallbackConfig{Host: config.Host, Port: config.Port, TLSConfig: config.TLSConfig}
	all := append([]*pgconn.FallbackConfig{first}, config.Fallbacks...)
	if namesMode.MatchString(address) || os.Getenv("PGSSLMODE") != "" {
		return false
	}
	// A service file may name a mode too. The default is the one that tries a server with TLS, and then without.
	for i := 0; i < len(all); i++ {
		server := all[i]
		if server.TLSConfig == nil || driver.OnThisHost(server.Host) {
			continue
		}
		if i+1 < len(all) && *all[i+1] == (pgconn.FallbackConfig{Host: server.Host, Port: server.Port}) {
			all = slices.Delete(all, i+1, i+2)
		} else if config.SSLNegotiation != "direct" {
			continue
		}
		server.TLSConfig.InsecureSkipVerify, server.TLSConfig.ServerName = false, server.Host
		required = true
	}
	config.Fallbacks = all[1:]
	return required
}

func connect(ctx context.Context, settings driver.Settings) (driver.Session, error) {
	config, err := configure(settings)
	if err != nil {
		return nil, err
	}
	settings.Hide(config.Password)
	config.RuntimeParams["client_encoding"] = "UTF8"
	config.RuntimeParams["application_name"] = cmp.Or(config.RuntimeParams["application_name"], "sluice")
	config.ConnectTimeout = settings.ConnectTimeout
	config.DialFunc = driver.Gathering(config.DialFunc)
	byDefault := requireTLS(config, settings.URL)
	conn, err := pgconn.ConnectConfig(ctx, config)
	if err == nil {
		return &session{conn: conn, settings: settings, loaders: map[*driver.Load]*loader{}, journal: newJournal()}, nil
	}
	return nil, explainRefusal(err, config, byDefault)
}

func explainRefusal(err error, config *pgconn.Config, checksByDefault bool) error {
	const starting, full = "57P03", "53300"
	refusal, answered := errors.AsType[*pgconn.PgError](err)
	// Where TLS is only preferred, a server that declines it is asked again without, and has failed for another reason.
	plain := config.TLSConfig == nil || slices.ContainsFunc(config.Fallbacks, func(f *pgconn.FallbackConfig) bool {
		return f.TLSConfig == nil
	})
	unproven := driver.BadCertificate(err) || !plain && strings.Contains(err.Error(), "server refused TLS connection")
	switch {
	case answered && refusal.Code != starting && refusal.Code != full:
		return refusal
	case !answered && unproven && checksByDefault:
		return report.Errorf("%w; a server on another host must prove who it is: "+
			"give the url sslrootcert=FILE with the certificate of its authority, "+
			"or sslmode=require to skip the check, or sslmode=disable to do without TLS", err)
	case !answered && unproven:
		return report.Errorf("%w; check sslmode and sslrootcert", err)
	}
	return report.Errorf("%w: %w", driver.ErrUnreachable, err)
}

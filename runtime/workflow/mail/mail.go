// Package mail is the mail action of a workflow.
package mail

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strconv"
	"time"

	gomail "github.com/wneessen/go-mail"

	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/workflow"
	"github.com/sluice-etl/sluice/runtime/workflow/internal/trust"
)

// defaultTimeout is the limit of an action that has no timeout of its own.
const defaultTimeout = time.Minute

var defaultPorts = map[string]string{"starttls": "587", "tls": "465", "none": "25"}

// Send returns the task of a mail action.
func Send(options spec.Mail) workflow.Task {
	return workflow.TaskFunc(func(a *workflow.Attempt) error {
		a.Hide(a.Expand(options.Password)) // its parameter need not be a secret
		l, err := compose(a, options)
		if err == nil {
			err = (&delivery{Attempt: a, options: options, letter: l}).run()
		}
		if err != nil {
			return report.Errorf("cannot send the mail through %s: %w", report.Safe(a.Expand(options.Server)), err)
		}
		return nil
	})
}

func newClient(ctx context.Context, a *workflow.Attempt, options spec.Mail) (*gomail.Client, error) {
	server, mode := a.Expand(options.Server), a.Expand(options.TLS)
	if defaultPorts[mode] == "" {
		return nil, fmt.Errorf("tls is %q; use starttls, tls or none", mode)
	}
	host, port, err := net.SplitHostPort(server)
	if err != nil {
		host, port = server, defaultPorts[mode]
	}
	if _, err := strconv.ParseUint(port, 10, 16); err != nil || host == "" {
		return nil, errors.New("write the server as host:port")
	}
	config, err := trust.Config(a.Expand(options.CAFile))
	if err != nil {
		return nil, err
	}
	config.ServerName = host

	dial := func(dialing context.Context, _, _ string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(dialing, "tcp", net.JoinHostPort(host, port))
		if err != nil {
			return nil, err
		}
		context.AfterFunc(ctx, func() { _ = conn.Close() })
		if mode == "tls" {
			return tls.Client(conn, config), nil
		}
		return conn, nil
	}
	timeout := defaultTimeout
	if deadline, ok := ctx.Deadline(); ok {
		timeout += max(time.Until(deadline), 0)
	}
	policy := gomail.NoTLS
	if mode == "starttls" {
		policy = gomail.TLSMandatory
	}
	settings := []gomail.Option{
		gomail.WithDialContextFunc(dial), gomail.WithTimeout(timeout),
		gomail.WithTLSPolicy(policy), gomail.WithTLSConfig(config),
	}
	if user := a.Expand(options.User); user != "" {
		settings = append(settings, gomail.WithUsername(user), gomail.WithPassword(a.Expand(options.Password)),
			gomail.WithOpportunisticSMTPAuth(
				gomail.SMTPAuthSCRAMSHA256, gomail.SMTPAuthPlain, gomail.SMTPAuthLogin, gomail.SMTPAuthCramMD5))
	}
	return gomail.NewClient(host, settings...)
}

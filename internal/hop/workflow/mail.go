package workflow

import (
	"strings"

	"github.com/sluice-etl/sluice/internal/emit"
)

func mail(a *action) {
	a.RefuseIf("usexoauth2", "logging in with OAuth")
	options := a.mailServer()
	sender := a.Template(a.Text("replyto"))
	if name := a.Text("replytoname"); name != "" {
		sender = `"` + strings.ReplaceAll(a.Template(name), `"`, "") + `" <` + sender + ">"
	}
	options.Set("from", sender)
	for _, list := range [][2]string{{"destination", "to"}, {"destinationCc", "cc"}, {"destinationBCc", "bcc"}} {
		if addresses := strings.Fields(a.Template(a.Text(list[0]))); len(addresses) > 0 {
			options.Set(list[1], emit.OneOrList(addresses))
		}
	}
	options.Option("reply_to", strings.Join(strings.Fields(a.Template(a.Text("replyToAddresses"))), ", "))
	body := strings.TrimSpace(a.Text("comment"))
	if contact := strings.TrimSpace(a.Text("contact_person") + " " + a.Text("contact_phone")); contact != "" {
		body += "\n\nContact: " + contact
	}
	options.Set("subject", a.Template(a.Text("subject"))).Option("body", a.Template(body))
	if a.Flag("only_comment") {
		options.Set("summary", false)
	}
	if a.Flag("include_files") {
		a.Differsf("it attaches the run's reject files, not zipped, and not Hop's result files; " +
			"name any others under attach")
		options.Set("attach_rejects", true)
	}
	if a.Flag("use_HTML") || len(a.Get("embeddedimages").Children()) > 0 {
		a.Differsf("the mail is plain text, without images")
	}
	if a.Flag("use_Priority") {
		a.Differsf("the mail has no priority")
	}
	a.Ignore("encoding", "include_date", "priority", "importance", "sensitivity", "fileTypes",
		"zip_files", "zip_name", "embeddedimages", "check_server_identity", "trusted_hosts")
	a.becomes("mail", options)
}

// mailServer returns the settings of the action's own server, or of the connection that it names.
func (a *action) mailServer() *emit.Map {
	settings, owner := a.Node, "smtp"
	if option := a.Get("connectionName", "connection_name", "connection"); option.Value() != "" {
		var err error
		owner = a.Setting(option.Value())
		settings, err = a.Scope.Project.Metadata("mail server", owner, option.Place(), "mail-server-connection",
			"MailServerConnection")
		if err != nil {
			a.Fail(err)
		}
	}
	defer a.Ignore("server", "port", "use_auth", "auth_user", "auth_password", "use_secure_auth",
		"secureconnectiontype")

	logsIn, tls := settings.Flag("use_auth", "useAuthentication"), "none"
	if settings.Flag("use_secure_auth", "useSecureAuthentication") {
		tls = "starttls"
		if settings.Word("secureConnectionType") == "ssl" {
			tls = "tls"
		}
	}
	server := strings.TrimSuffix(settings.Text("server", "serverHost")+":"+settings.Text("port", "serverPort"), ":")
	options := emit.Block("server", a.Template(server)).SetUnless("starttls", "tls", tls)
	if logsIn && tls == "none" {
		a.Differsf("without TLS, the password is sent only to localhost")
	}
	if logsIn {
		options.Option("user", a.Template(settings.Text("auth_user", "username"))).
			Option("password", a.Secret(settings.Text("auth_password", "password"), owner))
	}
	return options
}

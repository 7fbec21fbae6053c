// Package credentials refuses a password that is written in a definition, from where it would get into the binary and
// into version control. It follows a value from where it is used back to where it is written: through defaults,
// variables and the parameters of callees.
package credentials

import (
	"regexp"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/internal/load"
	"github.com/sluice-etl/sluice/internal/redact"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// use is a place in which a password can stand.
type use struct {
	// holds reports whether a template would put a written password there.
	holds func(template string) bool
	fix   string
}

// Uses says, for each parameter of a definition, how its value could become a password.
type Uses map[string][]use

// mostUses bounds the uses that are kept for one parameter, since each level of workflows multiplies them.
const mostUses = 16

const (
	declare     = ", and this under params:\n  "
	forDatabase = `write "password: ${password}" in the connection, with none in its url` + declare +
		"password: {secret: true, env: DB_PASSWORD}"
	forOthers  = "write ${token} in its place" + declare + "token: {secret: true, env: TOKEN}"
	forStorage = "write s3://BUCKET/KEY, and set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
)

func forParam(name string) string { return "write ${" + name + "}" + declare + declaration(name) }

func hasPassword(text string) bool { return redact.Find(text) != nil }

// spacedEquals is allowed in PostgreSQL's list of keywords.
var spacedEquals = regexp.MustCompile(`\s*=\s*`)

func addressHasPassword(text string) bool {
	return hasPassword(spacedEquals.ReplaceAllString(text, "="))
}

var (
	anyText    = use{hasPassword, forOthers}
	credential = use{redact.IsWrittenOut, forOthers}
	database   = use{addressHasPassword, forDatabase}
)

type checker struct {
	diags *diag.List
	// values holds what the definition itself gives each parameter and variable.
	values map[string][]value
	uses   Uses
}

// value is a template that is written in the definition.
type value struct {
	*load.Node
	// param is set for the default of a parameter.
	param string
}

// Check reports the passwords in a pipeline, a workflow or a project's file. Callees holds, for the options of each
// action that runs another definition, what Check has returned for that one.
func Check(definition *load.Node, callees map[*load.Node]Uses, diags *diag.List) Uses {
	c := &checker{diags: diags, values: map[string][]value{}, uses: Uses{}}
	actions := definition.Get("actions").Items()
	for _, action := range actions {
		for _, variable := range action.Get("set").Entries() {
			c.values[variable.Key] = append(c.values[variable.Key], value{Node: variable.Value})
		}
	}
	for _, param := range definition.Get("params").Entries() {
		c.declare(param.Key, param.Value)
	}
	for _, connection := range definition.Get("connections").Entries() {
		c.check(connection.Value.Get("url"), database)
		c.check(connection.Value.Get("password"), use{redact.IsWritten, forDatabase})
	}
	for _, element := range slices.Concat(definition.Get("steps").Items(), actions) {
		for _, option := range element.Entries() {
			c.call(option.Value, callees)
			c.walk(option.Value, nil)
		}
	}
	return c.uses
}

func (c *checker) declare(name string, options *load.Node) {
	fallback := options
	if options.IsMap() {
		fallback = options.Get("default")
	}
	isText := !options.Has("type") || options.Get("type").Text() == "string"
	switch {
	case options.Get("secret").Bool():
		c.uses[name] = []use{{redact.IsWritten, "pass a secret parameter of the workflow"}}
		if fallback.IsScalar() {
			fallback.Pos().Conceal(fallback.Text())
			c.diags.Errorf(fallback.Pos(), diag.Secret, "a secret cannot have a default, which would be in the binary").
				Fixf("remove it, and name a variable with env")
		}
	case hasPassword(fallback.Text()), isText && redact.IsPasswordName(name) && redact.IsWrittenOut(fallback.Text()):
		c.refuse(value{fallback, name}, anyText)
	default:
		c.values[name] = []value{{fallback, name}}
	}
}

// walk checks a node and all beneath it, as the @password of its key or else that of a key above it says.
func (c *checker) walk(n *load.Node, above load.Attribute) {
	n = n.LongForm()
	own := n.Attribute("password")
	if own.Has("inside") {
		above = own
	}
	switch {
	case own.Has("never"):
	case own.Has("whole"):
		c.check(n, use{redact.IsWritten, forParam(own["param"])})
	case above != nil:
		c.check(n, anyText)
	}
	if own.Has("command_line") {
		c.checkCommandLine(n.Items())
	}
	for _, entry := range n.Entries() {
		if above.Has("by_name") && redact.IsCredentialName(entry.Key) {
			c.check(entry.Value, credential)
		}
		c.walk(entry.Value, above)
	}
}

// call checks what the options of an action pass to the definition that it runs, if it runs one.
func (c *checker) call(options *load.Node, callees map[*load.Node]Uses) {
	for _, param := range options.Get("params").Entries() {
		for _, u := range callees[options][param.Key] {
			c.check(param.Value, u)
		}
	}
}

// checkCommandLine finds what only the arguments before it show to be a password.
func (c *checker) checkCommandLine(args []*load.Node) {
	var before string
	for _, arg := range args {
		line := before
		if hasPassword(line) { // it has been reported
			return
		}
		c.check(arg, use{func(text string) bool { return !hasPassword(text) && hasPassword(line+text) }, forOthers})
		before += arg.Text() + " "
	}
}

// check takes a text or a list of them.
func (c *checker) check(n *load.Node, u use) {
	for _, item := range n.Items() {
		c.follow(value{Node: item}, u, map[string]bool{})
	}
}

func (c *checker) follow(v value, u use, followed map[string]bool) {
	template := v.Text()
	if u.holds(template) {
		c.refuse(v, u)
		return
	}
	for piece := range spec.Pieces(template) {
		if !piece.IsName || followed[piece.Text] {
			continue
		}
		followed[piece.Text] = true
		before, after := template[:piece.Offset], template[piece.Offset+len("${}")+len(piece.Text):]
		inner := use{func(text string) bool { return text != "" && u.holds(before+text+after) }, u.fix}
		if len(c.uses[piece.Text]) < mostUses {
			c.uses[piece.Text] = append(c.uses[piece.Text], inner)
		}
		for _, source := range c.values[piece.Text] {
			c.follow(source, inner, followed)
		}
	}
}

func (c *checker) refuse(v value, u use) {
	v.Pos().Conceal(v.Text())
	d := c.diags.Errorf(v.Pos(), diag.Secret, "anyone who has the definition or the binary could read this password")
	switch {
	case spec.IsRemote(v.Text()):
		d.Fixf("%s", forStorage)
	case v.param != "" && hasPassword(v.Text()):
		d.Fixf("take the password out of it and pass that apart, or declare the parameter with no default:\n  %s",
			declaration(v.param))
	case v.param != "":
		d.Fixf("declare the parameter with no default:\n  %s", declaration(v.param))
	default:
		d.Fixf("%s", u.fix)
	}
}

func declaration(secret string) string {
	variable := strings.NewReplacer(".", "_", "-", "_").Replace(strings.ToUpper(secret))
	return secret + ": {secret: true, env: " + variable + "}"
}

package lower

import (
	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/internal/expr"
	"github.com/sluice-etl/sluice/compiler/internal/load"
	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// Connection is a database that steps use.
type Connection struct {
	Part   *plan.Part
	Driver plan.Driver
	// Writer is the latest step that writes within the connection's transaction.
	Writer *Step
	// writes is in the order in which they run, and reads in any.
	writes []tableWrite
	reads  []tableRead
}

// Connection returns the connection that the step names. After a mistake it has no part.
func (s *Step) Connection() *Connection { return s.Connect(s.Options.Get("connection")) }

// Connect is [Step.Connection] for a name anywhere in the definition.
func (p *Pipeline) Connect(name *load.Node) *Connection {
	declared := p.Definition.Get("connections")
	if c := p.connections[name.Text()]; c != nil {
		return c
	}
	options := declared.Get(name.Text())
	if options == nil {
		if name.IsScalar() && !name.Broken() && (declared == nil || declared.IsMap()) {
			p.Errorf(name, diag.UnknownConnection, "there is no connection %q", name.Text()).
				Fixf("declare it at the top, or in sluice-project.yaml:\n"+
					"  connections:\n    %s: {driver: sqlite, url: data.db}", name.Text()).
				Suggest(name.Text(), keysOf(declared))
		}
		return &Connection{}
	}
	p.connections[name.Text()] = p.connect(name.Text(), options)
	return p.connections[name.Text()]
}

func (p *Pipeline) connect(name string, options *load.Node) *Connection {
	c := &Connection{Driver: drivers[options.Get("driver").Text()]}
	settings := spec.Connection{
		Name: name, URL: p.Template(options.Get("url")), User: p.Template(options.Get("user")),
		Password: p.Template(options.Get("password")), ConnectTimeout: options.Get("connect_timeout").Int(),
		LockTimeout: options.Get("lock_timeout").Int(), Retries: options.Get("retries").Int(),
	}
	p.checkCredentials(options, c.Driver)
	driver := plan.Invoke{Package: expr.Runtime(c.Driver.Package), Name: "Driver"}
	c.Part = &plan.Part{Name: name + " connection", Driver: c.Driver, Make: plan.Invoke{
		Package: expr.Runtime("database"), Name: "NewConnection",
		Args: []any{plan.TheRun, settings, driver, p.zoneIn(options)},
	}}
	p.Plan.Parts = append(p.Plan.Parts, c.Part)
	return c
}

// Load gives the rows to a table, and goes on with those that it takes. The others have a fault, or are dropped.
func (s *Stream) Load(table *plan.Part, values []*plan.Expr, drop bool) {
	s.Guard()
	refused := s.step.Column("refused", expr.Bool, false)
	next := s.newLoop(1, &plan.Gate{Kind: plan.Load, Part: table, Answer: refused})
	s.add(&plan.Enqueue{Loop: next.loop, Values: values})
	s.fills(plan.Target{Part: table})
	s.carryTo(next, "queue")
	s.faulty = !drop
	s.Drop(refused.Expr()) // those without a fault, as when a trigger drops a row
}

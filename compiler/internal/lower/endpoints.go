package lower

import (
	"slices"

	"github.com/sluice-etl/sluice/compiler/internal/graph"
	"github.com/sluice-etl/sluice/compiler/internal/load"
	"github.com/sluice-etl/sluice/internal/redact"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// endpoints lists the steps that read or write files or tables.
func (p *Pipeline) endpoints() (all []spec.Endpoint) {
	for _, s := range p.steps {
		o := s.Options
		if s.Role != graph.Source && s.Role != graph.Sink || !o.Has("path") && !o.Has("connection") || s.out == nil {
			continue
		}
		endpoint := spec.Endpoint{
			Step: s.Name, Kind: s.Kind, Output: s.Role == graph.Sink,
			Paths: o.Get("path").Texts(), Connection: o.Get("connection").Text(), Table: o.Get("table").Text(),
			Query: redact.Text(o.Get("query").Text()),
		}
		if o.Has("schema") && o.Has("table") {
			endpoint.Table = o.Get("schema").Text() + "." + endpoint.Table
		}
		for _, field := range s.fieldsOutside() {
			endpoint.Fields = append(endpoint.Fields,
				spec.EndpointField{Name: field.Name, Type: field.Column.Type.String()})
		}
		all = append(all, endpoint)
	}
	return all
}

// fieldsOutside returns the fields that a source reads or a sink writes.
func (s *Step) fieldsOutside() (fields []Field) {
	switch {
	case s.Options.Get("original").Bool():
		return nil
	case s.Role == graph.Source || !s.Options.Has("fields"):
		return s.out.Fields
	}
	for _, name := range s.Options.Get("fields").Texts() {
		if at := IndexOf(s.out.Fields, name); at >= 0 {
			fields = append(fields, s.out.Fields[at])
		}
	}
	return fields
}

// asksForStorage looks for s3:// wherever a text is a path, or may become one.
func (p *Pipeline) asksForStorage() bool {
	asks := len(p.Definition.Get("storage").Items()) > 0
	for _, param := range p.Plan.Params {
		asks = asks || spec.IsRemote(param.Default)
	}
	look := func(n *load.Node) { n.Scalars("", func(_, text string) { asks = asks || spec.IsRemote(text) }) }
	for _, node := range slices.Concat(p.Definition.Get("steps").Items(), p.Definition.Get("actions").Items()) {
		look(node.Get("set"))
		for _, entry := range node.Entries() {
			look(entry.Value.Get("path"))
			look(entry.Value.Get("params"))
		}
	}
	return asks
}

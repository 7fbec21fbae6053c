package lower

import (
	"regexp"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/compiler/internal/graph"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// choosingOptions are those by which a reader takes only some of the rows of a file.
var choosingOptions = []string{"member", "sheet", "rows", "when.start", "when.is"}

// paramCall finds a parameter in an expression, and any == beside it.
var paramCall = regexp.MustCompile("(==\\s*)?\\bparam\\(\\s*[\"'`]([^\"'`]+)[\"'`]\\s*\\)(\\s*==)?")

// scope says which rows a step that remembers takes, and where they go.
func (s *Step) scope() spec.Scope {
	scope := spec.Scope{Paths: s.Options.Get("path").Texts()}
	for _, name := range choosingOptions {
		option := s.Options
		for key := range strings.SplitSeq(name, ".") {
			option = option.Get(key)
		}
		if option != nil {
			text := strings.Join(slices.Sorted(slices.Values(option.Texts())), ", ")
			scope.Options = append(scope.Options, spec.Choice{Name: name, Value: text})
		}
	}
	below := graph.Reach(s.Step, false)
	for _, step := range s.Graph.Steps {
		switch {
		case !below[step] || step.OnlyRejects:
		case step.Role == graph.Sink && step.Options.Has("path"):
			scope.Files = append(scope.Files, s.targetOf(step))
		case step.Role == graph.Sink:
			scope.Targets = append(scope.Targets, s.targetOf(step))
		case step.Kind == "filter" || step.Kind == "switch":
			scope.Params = append(scope.Params, s.choosingParams(step)...)
		}
	}
	return scope
}

// choosingParams returns those of a step's conditions. A time may move on, unless rows must have just that.
func (p *Pipeline) choosingParams(step *graph.Step) (params []spec.Choice) {
	step.Options.Scalars("", func(_, text string) {
		for _, call := range paramCall.FindAllStringSubmatch(text, -1) {
			if name := call[2]; p.params[name] != nil && (!p.movesOn(name) || call[1]+call[3] != "") {
				params = append(params, spec.Choice{Name: name, Value: "${" + name + "}"})
			}
		}
	})
	return params
}

// movesOn reports whether a name in a template is one that is likely to differ from night to night.
func (p *Pipeline) movesOn(name string) bool {
	t, _ := p.ParamType(name)
	return t.Kind == spec.Date || t.Kind == spec.Timestamp || p.Mentions("${"+name+"}", "run.date", "run.time", "run.id")
}

func (p *Pipeline) targetOf(sink *graph.Step) string {
	o := sink.Options
	template := o.Get("path").Text()
	if o.Has("table") {
		template = "table " + strings.TrimPrefix(o.Get("schema").Text()+"."+o.Get("table").Text(), ".")
	} else if template == "" {
		return sink.Kind
	}
	var target strings.Builder
	for piece := range spec.Pieces(template) {
		switch param := p.params[piece.Text]; {
		case !piece.IsName:
			target.WriteString(spec.Escape(piece.Text))
		case piece.Text == "PROJECT_HOME" || param != nil && !param.Secret && !p.movesOn(piece.Text):
			target.WriteString("${" + piece.Text + "}")
		default:
			target.WriteString("*")
		}
	}
	return target.String()
}

package workflow

import (
	"regexp"
	"strings"

	"github.com/sluice-etl/sluice/internal/emit"
	"github.com/sluice-etl/sluice/internal/hop/tree"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// property matches a line of a properties file that is not a comment.
var property = regexp.MustCompile(`(?m)^[ \t]*([^#!=:\s][^=:\s]*)[ \t]*[=:]?[ \t]*(.*?)\r?$`)

func setVariables(a *action) {
	values, replaces := emit.Block(), a.FlagOr(true, "replacevars")
	assign := func(name, value, scope string) {
		if a.Scope.Project.HoldsSecret(name, value) {
			a.Differsf("%s is a secret, so it is not set here; it is a secret parameter wherever it is used", name)
			return
		}
		if replaces {
			value = a.Template(value)
		} else {
			value = spec.Escape(value)
		}
		if scope != "current_workflow" && scope != "current_job" {
			a.c.Lasting = append(a.c.Lasting, name)
		}
		values.Set(a.Scope.Project.AssignedName(name), value)
		a.assigns, a.Scope.Assigned = append(a.assigns, name), append(a.Scope.Assigned, name)
	}
	if file, scope := a.Text("filename"), a.Word("file_variable_type"); file != "" {
		path, _ := a.Scope.Path(file)
		text, err := tree.Load(path)
		if err != nil {
			a.Fail(tree.Errorf(a.Get("filename").Place(), "%v", err))
		} else {
			a.Differsf("the values of %s are copied in; to change them for a run, make them parameters", file)
		}
		joined := strings.NewReplacer("\\\r\n", "", "\\\n", "").Replace(string(text))
		unescape := strings.NewReplacer(`\\`, `\`, `\:`, ":", `\=`, "=", `\t`, "\t", `\n`, "\n")
		for _, match := range property.FindAllStringSubmatch(joined, -1) {
			assign(match[1], unescape.Replace(match[2]), scope)
		}
	}
	for _, n := range a.All("fields/field") {
		assign(n.Text("variable_name"), n.Text("variable_value"), n.Word("variable_type"))
	}
	if values.Len() == 0 {
		dummy(a)
	} else {
		a.becomes("set", values)
	}
}

package load

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/schema"
)

// Rules are worked out on first use, so this visits them all.
func TestEmbeddedSchemaIsUnderstood(t *testing.T) {
	seen := map[string]bool{}
	var visit func(path string, r *rule)
	visit = func(path string, r *rule) {
		if r == nil {
			return
		}
		for _, f := range r.alternatives() {
			if f.kind == 0 || isMixed(f.kind) || f.words() == "" {
				t.Errorf("%s: the checker cannot tell the shape of %v", path, f.value)
			}
			if f.name != "" && seen[f.name] {
				continue
			}
			seen[f.name] = true
			for _, k := range f.keys {
				visit(path+"."+k.name, k.rule)
				if n := k.defaultValue(); n != nil && choose(n, k.rule.alternatives()) == nil {
					t.Errorf("%s.%s: the default %s could not be written out", path, k.name, n.flow())
				}
			}
			visit(path+"[]", f.item(0))
			delete(seen, f.name)
		}
	}
	for _, definition := range []string{"#Pipeline", "#Workflow", "#Project"} {
		visit(definition, NewSchema().rule(definition))
	}
}

// BenchmarkCheck measures a cold check, compilation of the schema included.
func BenchmarkCheck(b *testing.B) {
	for _, steps := range []int{5, 500, 5000} {
		var text strings.Builder
		text.WriteString("version: 1\npipeline: p\nsteps:\n- {name: in, read_csv: {path: in.csv, fields: {a: int}}}\n")
		for i := range steps {
			fmt.Fprintf(&text, "- {name: s%d, compute: {f%[1]d: a + %[1]d}, copies: 2}\n", i)
		}
		b.Run(fmt.Sprint(steps), func(b *testing.B) {
			for b.Loop() {
				s, err := compileSchema(schema.Files)
				if err != nil {
					b.Fatal(err)
				}
				var diags diag.List
				s.Check(Bytes("p.yaml", []byte(text.String()), &diags), "#Pipeline", &diags)
				if diags.HasErrors() {
					b.Fatal(render(b, &diags))
				}
			}
		})
	}
}

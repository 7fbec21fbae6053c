package lower

import (
	"slices"

	"github.com/sluice-etl/sluice/compiler/internal/load"
	"github.com/sluice-etl/sluice/runtime/spec"
)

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

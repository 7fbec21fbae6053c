package expr

import (
	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/runtime/format/json"
)

func jsonExtract(c *Call, args []*plan.Expr) (*plan.Expr, error) {
	if _, err := c.expect(args[:1], String); err != nil {
		return nil, err
	}
	written, ok := c.TextArg(1)
	if !ok {
		return nil, nil
	}
	path, err := json.ParsePath(written)
	if err != nil {
		Report(c.diags, c.pos(c.args[1]), diag.BadPattern, err)
		return nil, nil
	}
	extractor := c.Share("path", untyped, 0, Invoke(json.NewExtractor, path))
	return c.NullWhen(c.Call(json.Extract, String, args[0], extractor), Text(json.Null)), nil
}

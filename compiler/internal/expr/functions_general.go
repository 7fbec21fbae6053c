package expr

import (
	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/runtime/spec"
)

func conversionFunctions() []Function {
	return []Function{
		{Name: "string", Params: "x[, format]", Doc: "The value as text.", apply: convertTo(String)},
		{Name: "format", Params: "x, format", Doc: "A number, date or timestamp as text, by a mask.", apply: convertTo(String)},
		{Name: "int", Params: "x[, format]", Doc: "The value as an int. A fraction is an error: round first.", apply: convertTo(Int)},
		{Name: "float", Params: "x[, format]", Doc: "The value as a float.", apply: convertTo(Float)},
		{Name: "decimal", Params: "x, precision, scale[, format]", Doc: "The value as a decimal. Losing a digit is an error: round first.", apply: toDecimal},
		{Name: "bool", Params: "x", Doc: "Text such as yes or 0, or the int 0 or 1, as a bool.", apply: convertTo(Bool)},
		{Name: "date", Params: "x[, format]", Doc: "Text as a date, or the day of a timestamp.", apply: convertTo(Date)},
		{Name: "timestamp", Params: "x[, format]", Doc: "Text as a timestamp, or the start of a date.", apply: convertTo(Timestamp)},
		{Name: "bytes", Params: "x", Doc: "The bytes that a text such as `\\x00ff` spells.", apply: convertTo(Bytes)},
	}
}

func convertTo(t spec.Type) applier {
	return func(c *Call, args []*plan.Expr) (*plan.Expr, error) { return c.convertBy(args[0], t, 1) }
}

func toDecimal(c *Call, args []*plan.Expr) (*plan.Expr, error) {
	precision, ok1 := c.IntArg(1, 1, spec.MaxDigits)
	scale, ok2 := c.IntArg(2, 0, spec.MaxDigits)
	if !ok1 || !ok2 {
		return nil, nil
	}
	t, err := checkedDecimal(precision, scale)
	if err != nil {
		return nil, err
	}
	return c.convertBy(args[0], t, 3)
}

// convertBy converts x by the mask that stands at an argument, if the call has that many.
func (c *Call) convertBy(x *plan.Expr, t spec.Type, maskAt int) (*plan.Expr, error) {
	var format Format
	if maskAt < len(c.args) {
		var ok bool
		if format.Mask, ok = c.TextArg(maskAt); !ok {
			return nil, nil
		}
		if err := format.Check(SpelledType(x.Type, t), c.Zone); err != nil {
			Report(c.diags, c.pos(c.args[maskAt]), diag.BadPattern, err)
			return nil, nil
		}
	}
	if format.Mask != "" || x.Type == String {
		format = format.Localize(SpelledType(x.Type, t), c.Names)
	}
	return c.Convert(x, t, format)
}

func choiceFunctions() []Function {
	return []Function{
		{Name: "if", Params: "condition, then, else", Doc: "The same as condition ? then : else.", lazy: true, apply: choose},
		{Name: "coalesce", Params: "value, ...", Doc: "The first value that is not null, as with a ?? b.", apply: unified(coalesce)},
		{Name: "null_if", Params: "x, y", Doc: "Null if x equals y, else x.", apply: nullIf},
		{Name: "least", Params: "value, ...", Doc: "The lowest value that is not null.", apply: unified(extreme("<"))},
		{Name: "greatest", Params: "value, ...", Doc: "The highest value that is not null.", apply: unified(extreme(">"))},
		{Name: "between", Params: "x, low, high", Doc: "Whether x is at least low and at most high, as with x in low..high.", apply: between},
		{Name: "try", Params: "x", Doc: "The expression, in which an operation that fails gives null instead of a row error.", lazy: true, apply: try},
	}
}

func choose(c *Call, _ []*plan.Expr) (*plan.Expr, error) {
	return c.choice(c.node, c.args[0], c.args[1], c.args[2]), nil
}

// try makes operations lenient as they are built, since whatever takes their results must know that they can be null.
func try(c *Call, _ []*plan.Expr) (*plan.Expr, error) {
	outer := c.lenient
	c.lenient = true
	x := c.compile(c.args[0])
	c.lenient = outer
	return x, nil
}

// unified gives all arguments one type first.
func unified(apply func(b *Builder, args []*plan.Expr) *plan.Expr) applier {
	return func(c *Call, args []*plan.Expr) (*plan.Expr, error) {
		args, err := c.Unify(args...)
		if err != nil {
			return nil, err
		}
		return apply(c.Builder, args), nil
	}
}

func coalesce(_ *Builder, args []*plan.Expr) *plan.Expr {
	result := args[0]
	for _, x := range args[1:] {
		result = Coalesce(result, x)
	}
	return result
}

// nullIf keeps the type of its first argument.
func nullIf(c *Call, args []*plan.Expr) (*plan.Expr, error) {
	if _, err := c.comparands(args...); err != nil {
		return nil, err
	}
	return c.NullWhen(args[0], args[1]), nil
}

func extreme(better string) func(*Builder, []*plan.Expr) *plan.Expr {
	return func(b *Builder, args []*plan.Expr) *plan.Expr {
		result := args[0]
		for _, next := range args[1:] {
			result = b.Once(result, func(x *plan.Expr) *plan.Expr {
				return b.Once(next, func(y *plan.Expr) *plan.Expr { return If(Or(IsNull(x), b.Relate(y, better, x)), y, x) })
			})
		}
		return result
	}
}

func between(c *Call, args []*plan.Expr) (*plan.Expr, error) {
	args, err := c.comparands(args...)
	if err != nil {
		return nil, err
	}
	return c.Once(args[0], func(x *plan.Expr) *plan.Expr {
		return And(c.compared(x, ">=", args[1]), c.compared(x, "<=", args[2]))
	}), nil
}

func contextFunctions() []Function {
	const perRow = "an expression over a row"
	return []Function{
		{Name: "field", Params: "name", Doc: "A field whose name is not a plain word.", lazy: true, apply: fieldByName},
		{Name: "param", Params: "name", Doc: "A parameter, in its declared type.", Steps: "any expression"},
		{Name: "row_number", Doc: "The row's number among those that enter the step, from 1. In a window, within its group.", Steps: perRow},
		{Name: "file_name", Doc: "The file that the row came from; null if it has no single origin.", Steps: perRow},
		{Name: "line_number", Doc: "The line on which the row's record starts; null if it has no single origin.", Steps: perRow},
		{Name: "copy_nr", Doc: "The copy or partition that handles the row, from 0.", Steps: perRow},
		{Name: "partition_nr", Doc: "The partition's number, from 0; null in a step without one.", Steps: perRow},
		{Name: "partition_id", Doc: "The partition's name, or Partition-1 and up; null in a step without one.", Steps: perRow},
	}
}

func fieldByName(c *Call, _ []*plan.Expr) (*plan.Expr, error) {
	name, ok := c.TextArg(0)
	if !ok {
		return nil, nil
	}
	e, _ := c.field(name, c.pos(c.args[0]))
	return e, nil
}

func aggregateFunctions() []Function {
	return within("the aggregate of a group or the compute of a window, and not inside another aggregate", []Function{
		{Name: "count", Params: "[x]", Doc: "The number of rows, or of those in which x is not null."},
		{Name: "count_if", Params: "condition", Doc: "The number of rows for which the condition is true."},
		{Name: "count_distinct", Params: "x", Doc: "The number of different values that are not null."},
		{Name: "sum", Params: "x", Doc: "The sum: exact for ints and decimals, and in input order for floats."},
		{Name: "avg", Params: "x", Doc: "The mean: a float, or for decimals a decimal with at least 6 places."},
		{Name: "min", Params: "x", Doc: "The lowest value."},
		{Name: "max", Params: "x", Doc: "The highest value."},
		{Name: "first", Params: "x", Doc: "The first value that is not null."},
		{Name: "last", Params: "x", Doc: "The last value that is not null."},
		{Name: "first_row", Params: "x", Doc: "The value in the first row, null or not."},
		{Name: "last_row", Params: "x", Doc: "The value in the last row, null or not."},
		{Name: "median", Params: "x", Doc: "The middle value, or the mean of the two in the middle."},
		{Name: "percentile", Params: "x, percent", Doc: "The value at rank 1 + (n - 1) * percent / 100, interpolated."},
		{Name: "percentile_exc", Params: "x, percent", Doc: "The value at rank (n + 1) * percent / 100, interpolated, and at most the first or the last."},
		{Name: "percentile_disc", Params: "x, percent", Doc: "The first value that at least that percentage of the values do not exceed."},
		{Name: "stddev", Params: "x", Doc: "The standard deviation of a sample; null for one value."},
		{Name: "stddev_pop", Params: "x", Doc: "The standard deviation of a whole population."},
		{Name: "list", Params: "x[, separator]", Doc: `The values as one text, in input order, joined by ", " or the separator.`},
		{Name: "list_distinct", Params: "x[, separator]", Doc: "Like list, with each value once."},
		{Name: "list_sorted", Params: "x[, separator]", Doc: "Like list_distinct, in ascending order."},
	})
}

func windowFunctions() []Function {
	return within("the compute of a window", []Function{
		{Name: "running_count", Params: "[x]", Doc: "The count up to and including this row."},
		{Name: "running_sum", Params: "x", Doc: "The sum up to and including this row."},
		{Name: "running_avg", Params: "x", Doc: "The mean up to and including this row."},
		{Name: "running_min", Params: "x", Doc: "The lowest value so far."},
		{Name: "running_max", Params: "x", Doc: "The highest value so far."},
		{Name: "running_last", Params: "x", Doc: "The latest value that is not null, which fills gaps downward."},
		{Name: "moving_sum", Params: "x, rows", Doc: "The sum over this row and those before it, that many in all."},
		{Name: "moving_avg", Params: "x, rows", Doc: "The mean over this row and those before it, that many in all."},
		{Name: "lag", Params: "x[, rows]", Doc: "The value one row, or that many rows, earlier."},
		{Name: "lead", Params: "x[, rows]", Doc: "The value one row, or that many rows, later."},
	})
}

func workflowFunctions() []Function {
	return within("the check or set of a workflow", []Function{
		{Name: "status", Params: "action", Doc: "How an earlier action last ended: success, failed, stopped or skipped."},
		{Name: "rows_read", Params: "action[, step]", Doc: "The rows of its sources, or those that one step read."},
		{Name: "rows_written", Params: "action[, step]", Doc: "The rows that its sinks kept, rejects apart, or those that one step passed on."},
		{Name: "rows_rejected", Params: "action[, step]", Doc: "The rows that it rejected, or that one step did."},
		{Name: "result_rows", Params: "action", Doc: "The number of result rows that it handed up."},
		{Name: "result_field", Params: "action, field", Doc: "A field of the first of them; null if there is none."},
	})
}

func within(steps string, functions []Function) []Function {
	for i := range functions {
		functions[i].Steps = steps
	}
	return functions
}

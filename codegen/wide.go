package codegen

import (
	"github.com/dave/jennifer/jen"

	"github.com/sluice-etl/sluice/compiler/plan"
)

// The time and memory that Go takes to compile a function grow much faster than its length. So a function with many
// columns or operators is made wide: it keeps its columns in a struct, the frame, in place of variables. The
// statements of each operator or column then stand on their own, and runs of them go into function literals.

const (
	// leastWide is the number of operators and columns from which a function is wide.
	leastWide = 1000
	// runStatements is about the most statements in one literal.
	runStatements = 100
)

// frame holds the columns of a wide function.
type frame struct {
	*rowType
	variable code
}

// widenFor gives the function a frame if it will be of a size that needs one. It returns the frame's declaration.
func (f *function) widenFor(size int) []jen.Code {
	if size < leastWide {
		return nil
	}
	f.frame = &frame{newRowType(f.scope.take("frame type"), false, nil), id(f.scope.take("frame"))}
	return []jen.Code{f.later(func(statement *jen.Statement) {
		if f.frame.columns != nil {
			statement.Add(f.declareRow(f.frame.rowType)).Line().Var().Add(f.frame.variable.write()).Id(f.frame.name)
		}
	})}
}

// sizeOf counts the operators of a phase, and the columns that they take.
func sizeOf(phase *plan.Phase) (size int) {
	switch source := phase.Source.(type) {
	case *plan.Scan:
		size = len(source.Fields)
	case *plan.Replay:
		size = len(source.Carry.Columns)
	case *plan.Summaries:
		size = len(source.Part.Summary.Results)
	case *plan.Rejoined:
		size = len(source.Columns())
	case *plan.Pairs:
		size = len(source.Left.Columns) + len(source.Right.Columns)
	}
	for _, loop := range phase.Loops {
		size += len(loop.Carry.Columns)
		loop.Body.Walk(func(flow *plan.Flow) {
			size += len(flow.Ops)
			for _, op := range flow.Ops {
				switch op := op.(type) {
				case *plan.Write:
					size += len(op.Values)
				case *plan.FormatLine:
					size += len(op.Values)
				case *plan.Store:
					size += len(op.Carry.Columns) + len(op.Hash) + len(op.Order)
				case *plan.Fold:
					size += len(op.Part.Grouping.Keys) + len(op.Part.Grouping.Args)
				case *plan.Collect:
					size += len(op.Part.Summary.Keys) + len(op.Part.Summary.Ranked) + len(op.Part.Summary.Distinct)
				case *plan.Enqueue:
					size += len(op.Values) + len(op.Hash)
				}
			}
		})
	}
	return size
}

// set defines a column.
func (f *function) set(c *plan.Column, o operand) {
	if f.frame == nil {
		f.columns[c] = o
		return
	}
	f.frame.add(c)
	f.columns[c] = f.frame.in(f.frame.variable, c)
	f.assign(f.columns[c], o)
}

// piece is statements that declare nothing which later ones need.
type piece struct {
	*jen.Statement
	statements int
	endsRow    bool
}

// apart emits statements that a wide function may move into a literal. They define columns only through set.
func (f *function) apart(write func()) {
	if f.frame == nil {
		write()
		return
	}
	emitted, continues := f.emitted, f.continues
	statements := f.capture(write)
	joined := jen.Custom(jen.Options{Separator: ";"}, statements...)
	f.emit(piece{Statement: joined, statements: f.emitted - emitted, endsRow: f.continues != continues})
}

// divide moves long runs of pieces into literals.
func divide(statements []jen.Code) (divided []jen.Code) {
	var run []jen.Code
	size, endsRow := 0, false
	for _, statement := range statements {
		p, movable := statement.(piece)
		if !movable {
			divided, run, size, endsRow = append(append(divided, run...), statement), nil, 0, false
			continue
		}
		run, size, endsRow = append(run, p), size+p.statements, endsRow || p.endsRow
		if size < runStatements {
			continue
		}
		literal := jen.Func().Params().Block(run...).Call()
		if endsRow {
			literal = jen.If(rowLiteral(run)).Block(jen.Return(jen.True()))
		}
		divided, run, size, endsRow = append(divided, piece{literal, 1, endsRow}), nil, 0, false
	}
	return append(divided, run...)
}

// rowLiteral calls some statements, and gives whether they have ended the row.
func rowLiteral(statements []jen.Code) *jen.Statement {
	return jen.Func().Params().Bool().Block(append(statements, jen.Return(jen.False()))...).Call()
}

// endRow leaves the body that rowBody is writing.
func (f *function) endRow() {
	f.continues++
	if f.frame == nil {
		f.emit(jen.Continue())
	} else {
		f.emit(jen.Return(jen.True()))
	}
}

// rowBody returns the body of a loop over rows.
func (f *function) rowBody(write func()) []jen.Code {
	before := f.continues
	body := f.nested(write)
	f.continues = before
	return f.asRowBody(body)
}

func (f *function) asRowBody(statements []jen.Code) []jen.Code {
	if f.frame == nil {
		return statements
	}
	return []jen.Code{rowLiteral(statements)}
}

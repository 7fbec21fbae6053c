package diag

// A Code names a kind of mistake. Users search for codes and scripts match
// them, so a code is never given another meaning.
type Code string

// Reading a definition and checking it against the schema.
const (
	Unreadable   Code = "unreadable"
	Syntax       Code = "syntax"
	TooLarge     Code = "too-large"
	DuplicateKey Code = "duplicate-key"
	Evaluation   Code = "evaluation"
	UnknownKey   Code = "unknown-key"
	MissingKey   Code = "missing-key"
	BadValue     Code = "bad-value"
)

// Wiring the steps.
const (
	StepKind          Code = "step-kind"
	DuplicateName     Code = "duplicate-name"
	UnknownStep       Code = "unknown-step"
	UnknownConnection Code = "unknown-connection"
	NoInput           Code = "no-input"
	Cycle             Code = "cycle"
	DeadEnd           Code = "dead-end"
	UnknownParam      Code = "unknown-param"
	Secret            Code = "secret"
	Conflict          Code = "conflict"
	SameOutput        Code = "same-output"
	StaleFiles        Code = "stale-files"
	ReadOnce          Code = "read-once"
	OtherFormat       Code = "other-format"
)

// Typing fields and expressions.
const (
	UnknownField    Code = "unknown-field"
	UnknownFunction Code = "unknown-function"
	BadExpression   Code = "bad-expression"
	BadType         Code = "bad-type"
	TypeMismatch    Code = "type-mismatch"
	BadPattern      Code = "bad-pattern"
	FieldMismatch   Code = "field-mismatch"
	QuotedField     Code = "quoted-field"
	GoCode          Code = "go-code"
)

// Proving the routing, and checking the limits on rejects.
const (
	UnknownSchema Code = "unknown-schema"
	Scattered     Code = "scattered"
	Unsorted      Code = "unsorted"
	StopInput     Code = "stop-input"
	WeakThreshold Code = "weak-threshold"
	CannotFail    Code = "cannot-fail"
)

// Wiring a workflow.
const (
	UnknownAction Code = "unknown-action"
	Unreachable   Code = "unreachable"
	MissingParam  Code = "missing-param"
	UnpassedParam Code = "unpassed-param"
	NoFailure     Code = "no-failure"
	NoResult      Code = "no-result"
	UnhandledStop Code = "unhandled-stop"
)

// An Explanation says in one line what a code means.
type Explanation struct {
	Code Code
	Text string
}

// Codes lists every code, in the order of the compiler's passes.
func Codes() []Explanation {
	return []Explanation{
		{Unreadable, "The definition is missing, cannot be opened, is neither YAML nor CUE, " +
			"or is another kind of file, such as a test."},
		{Syntax, "The text is not well formed."},
		{TooLarge, "The definition is past one of the stated limits."},
		{DuplicateKey, "A map has the same key twice."},
		{Evaluation, "A CUE definition does not come to one concrete value."},
		{UnknownKey, "A key is not one of those allowed in its place."},
		{MissingKey, "A required key is absent."},
		{BadValue, "A value has the wrong type, is out of range, or is not one of those allowed."},
		{StepKind, "A step or action has no kind, or more than one."},
		{DuplicateName, "Two steps or actions, or two fields of one row, have the same name."},
		{UnknownStep, "A hop names a step that does not exist."},
		{UnknownConnection, "A step names a connection that is not declared."},
		{NoInput, "A step needs rows and nothing gives it any, or a source is given some."},
		{Cycle, "Rows would come back to a step that they have passed, or a workflow to an action."},
		{DeadEnd, "Warning: rows go nowhere."},
		{UnknownParam, "A ${name} or param() is not declared, or has no value in its place. " +
			"A note if an environment file sets a name that is not declared."},
		{Secret, "A password is written in a definition, or a secret would end up in the rows."},
		{Conflict, "Two settings cannot hold together."},
		{SameOutput, "Two steps, parallel branches or rows of a for_each write to one place, " +
			"or an action would delete another's file as stale."},
		{StaleFiles, "A step writes other files from one run to the next, " +
			"and does not say what becomes of the old ones, or cannot tell which they are."},
		{ReadOnce, "A step would lose rows that the pipeline's state lets it read only once. A warning if it may."},
		{OtherFormat, "Warning: a file is named like another format than the step reads or writes."},
		{UnknownField, "A field is not among those that reach the step."},
		{UnknownFunction, "A function does not exist, or does not belong in this step."},
		{BadExpression, "An expression is not well formed."},
		{BadType, "A type is misspelt or out of range."},
		{TypeMismatch, "A value has a type that its place does not take."},
		{BadPattern, "A regular expression, date mask or number mask is not well formed."},
		{FieldMismatch, "The inputs of a step do not have the same fields."},
		{QuotedField, "A text in double quotes is spelled like a field, which SQL would take it for. " +
			"A warning where a text makes sense."},
		{GoCode, "A function in Go cannot be found, does not compile, or has a signature that cannot be called."},
		{UnknownSchema, "A partition names a schema that is not declared."},
		{Scattered, "Rows that belong together would reach different copies."},
		{Unsorted, "Rows are not known to be in the order that a step needs."},
		{StopInput, "An abort with mode stop_input is not fed directly by one source."},
		{WeakThreshold, "Warning: an on_error has no limit, or a percentage without min_rows."},
		{CannotFail, "Warning: no row can fail in a step that has an on_error."},
		{UnknownAction, "A hop or an expression names an action that does not exist."},
		{Unreachable, "No path leads to an action. A warning if an abort may come before an always hop."},
		{MissingParam, "An action does not pass a parameter that its pipeline or workflow needs."},
		{UnpassedParam,
			"Warning: a workflow and its callee have a parameter of the same name, which the action does not pass."},
		{NoFailure, "Warning: ${failure.action}, " +
			"${failure.message} or ${failure.details} stands in an action that no failure leads to."},
		{NoResult, "Result rows are asked of an action that hands up none. A warning if a caller could give them."},
		{UnhandledStop, "Warning: a pipeline can end as stopped, and its action has no on_stopped."},
	}
}

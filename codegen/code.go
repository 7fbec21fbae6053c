package codegen

import "github.com/dave/jennifer/jen"

// code is a Go expression that is not written yet. Writing it is what marks its variables as used, so a value that
// nobody asks for never causes a "declared and not used".
type code struct {
	write      func() *jen.Statement
	precedence precedence
	// simple marks what is free to repeat, untyped what cannot stand alone after :=, and constant a string literal.
	simple, untyped, constant bool
	// known is set for the constants true and false.
	known *bool
	// opposite is the code's negation, where that reads better than a "!".
	opposite func() code
	// terms holds the operands of a chain of && or of ||.
	terms []code
}

type precedence int

// Go's precedences, from the tightest.
const (
	primary precedence = iota
	unary
	product
	sum
	comparison
	conjunction
	disjunction
)

var (
	precedences = map[string]precedence{
		"*": product, "/": product, "%": product, "+": sum, "-": sum, "&&": conjunction, "||": disjunction,
		"==": comparison, "!=": comparison, "<": comparison, "<=": comparison, ">": comparison, ">=": comparison,
	}
	// No value is NaN, so every comparison has an opposite.
	opposites = map[string]string{"==": "!=", "!=": "==", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}
)

func fixed(c jen.Code) code {
	return code{write: func() *jen.Statement { return jen.Add(c) }, simple: true}
}

func id(name string) code { return fixed(jen.Id(name)) }

func number(n int) code {
	c := fixed(jen.Lit(n))
	c.untyped = true
	return c
}

func text(s string) code {
	c := fixed(jen.Lit(s))
	c.constant = true
	return c
}

func boolean(v bool) code {
	c := fixed(jen.Lit(v))
	c.known = &v
	return c
}

// labelled adds a word on what a constant means.
func (c code) labelled(label string) code {
	bare := c.write
	c.write = func() *jen.Statement { return bare().Comment("/* " + label + " */") }
	return c
}

func (c code) is(v bool) bool { return c.known != nil && *c.known == v }

// within writes the code as an operand of an operator.
func (c code) within(outer precedence) *jen.Statement {
	if c.precedence > outer {
		return jen.Parens(c.write())
	}
	return c.write()
}

func (c code) dot(name string) code {
	return code{write: func() *jen.Statement { return c.within(primary).Dot(name) }, simple: c.simple}
}

func (c code) at(index code) code {
	return code{write: func() *jen.Statement { return c.within(primary).Index(index.write()) }}
}

func (c code) call(args ...code) code {
	return code{write: func() *jen.Statement { return c.within(primary).Call(writeAll(args)...) }}
}

func prefixed(symbol string, c code) code {
	return code{write: func() *jen.Statement { return jen.Op(symbol).Add(c.within(unary)) }, precedence: unary}
}

func address(c code) code { return prefixed("&", c) }

func pointerTo(goType code) code { return prefixed("*", goType) }

func sliceOf(goType code) code { return prefixed("[]", goType) }

// composite is a literal with a line for each item.
func composite(goType code, items ...jen.Code) code {
	return fixed(goType.write().Custom(braces(true), items...))
}

func braces(multiline bool) jen.Options {
	return jen.Options{Open: "{", Close: "}", Separator: ",", Multi: multiline}
}

func keyed(key string, value jen.Code) *jen.Statement { return jen.Id(key).Op(":").Add(value) }

func declare(name string, c code) *jen.Statement { return jen.Id(name).Op(":=").Add(c.write()) }

// documented starts a declaration with its comment.
func documented(comment string) *jen.Statement { return jen.Comment(comment).Line() }

func writeAll(codes []code) []jen.Code {
	written := make([]jen.Code, len(codes))
	for i, c := range codes {
		written[i] = c.write()
	}
	return written
}

func binary(x code, symbol string, y code) code {
	p := precedences[symbol]
	left, right := p, p-1
	switch p {
	case comparison:
		left = p - 1
	case conjunction, disjunction:
		right = p
	}
	c := code{
		write:      func() *jen.Statement { return x.within(left).Op(symbol).Add(y.within(right)) },
		precedence: p, untyped: x.untyped && y.untyped && p < comparison,
	}
	if opposite, ok := opposites[symbol]; ok {
		c.opposite = func() code { return binary(x, opposite, y) }
	}
	return c
}

func not(x code) code {
	switch {
	case x.known != nil:
		return boolean(!*x.known)
	case x.opposite != nil:
		return x.opposite()
	}
	c := prefixed("!", x)
	c.simple, c.opposite = x.simple, func() code { return x }
	return c
}

func and(xs ...code) code { return connect(true, xs) }

func or(xs ...code) code { return connect(false, xs) }

// connect joins terms with the operator that leaves the neutral value out: && for true, and || for false.
func connect(neutral bool, xs []code) code {
	symbol := "||"
	if neutral {
		symbol = "&&"
	}
	p := precedences[symbol]
	var terms []code
	for _, x := range xs {
		switch {
		case x.is(!neutral):
			return x
		case x.is(neutral):
		case x.precedence == p && x.terms != nil:
			terms = append(terms, x.terms...)
		default:
			terms = append(terms, x)
		}
	}
	switch len(terms) {
	case 0:
		return boolean(neutral)
	case 1:
		return terms[0]
	}
	c := code{write: func() *jen.Statement { return writeChain(symbol, terms) }, precedence: p, terms: terms}
	c.opposite = func() code {
		negated := make([]code, len(terms))
		for i, term := range terms {
			negated[i] = not(term)
		}
		return connect(!neutral, negated)
	}
	return c
}

// writeChain leaves out repeated terms, such as the null flag of a field that is used twice.
func writeChain(symbol string, terms []code) *jen.Statement {
	written := map[string]bool{}
	chain := &jen.Statement{}
	for _, term := range terms {
		next := term.within(precedences[symbol])
		source := next.GoString()
		if written[source] {
			continue
		}
		if len(written) > 0 {
			chain.Op(symbol)
		}
		written[source] = true
		chain.Add(next)
	}
	return chain
}

// variable is a Go variable that knows whether it is read.
type variable struct {
	name string
	used bool
	// goType is set for a variable of a loop, so that it can be passed to a function.
	goType code
}

func (v *variable) code() code {
	return code{write: func() *jen.Statement { v.used = true; return jen.Id(v.name) }, simple: true}
}

// operand is a value of the language, and whether it is null. The value of a null is arbitrary, but safe to use.
type operand struct{ value, null code }

func present(value code) operand { return operand{value, boolean(false)} }

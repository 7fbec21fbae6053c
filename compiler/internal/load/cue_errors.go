package load

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	cueerrors "cuelang.org/go/cue/errors"
	"cuelang.org/go/cue/token"

	"github.com/sluice-etl/sluice/compiler/diag"
)

const vetFix = "simplify the expression, or run `cue vet -c` for CUE's own account"

// A translation replaces the messages of CUE's that hold certain words. In its
// message, {path} is the value's path and {0} and {1} are CUE's arguments.
type translation struct {
	words        string
	message, fix string
}

var syntaxTranslations = []translation{
	{"not terminated", "this text is never closed", "add the closing quote"},
	{"escape", "a backslash starts an escape, and this is not one",
		`double the backslash, or write the text as #"..."#`},
	{"illegal integer", "a number cannot start with 0 in CUE", "put it in double quotes, or remove the zeros"},
	{"illegal character", "this character means nothing in CUE",
		`put text in double quotes, and start a comment with //`},
	{"'EOF'", "the file ends before every bracket is closed", "add the missing } or ]"},
	{"missing ','", "a comma or a closing bracket is missing before this",
		"separate items with commas, and put text in double quotes"},
	{"expected operand", "a value is missing here", "write one, and put text in double quotes"},
	{"", "CUE cannot be read from here on", "write key: value, with text in double quotes and every bracket closed"},
}

var evaluationTranslations = []translation{
	{"reference %q not found", "nothing is called {0}", "put it in double quotes if it is text; " +
		"to share it, make it a #definition in a file of the same package that holds only definitions"},
	{"imported and not used", "this import is not used", "remove it"},
	{"builtin package", "this package cannot be found", importFix},
	{"package %q", "this package cannot be found", importFix},
	{"empty disjunction", "{path} is none of the alternatives that its constraint allows",
		"change the value, or add it to the alternatives"},
	{"conflicting values", "{path} cannot be both {0} and {1}",
		"make the two agree, or mark one as a default, as in *1 | int"},
	{"incompatible list lengths", "{path} is given as lists of different lengths",
		"write the list once, or join lists with list.Concat"},
	{"invalid value", "{path} is {0}, which its constraint {1} does not allow",
		"change the value, or loosen the constraint"},
	{"field not allowed", "{path} is not a key of the definition that it is unified with",
		"correct the key, or add it to the definition"},
	{"required", "{path} is required, but is not given", "give it a value"},
	{"undefined field", "there is no field {0} here", "correct the name, or declare the field"},
	{"cycle", "{path} depends on itself",
		"give it a value that does not refer back to it; if a word is meant as text, put it in double quotes"},
	{"incomplete", "{path} has no single value", concreteFix},
	{"non-concrete", "{path} depends on something that has no single value", concreteFix},
	{"unresolved disjunction", "{path} has no single value", concreteFix},
	{"invalid interpolation", `{path} has a \(...) that gives neither text nor a number`, concreteFix},
	{"invalid operands", "the operator in {path} does not apply to {0} and {1}",
		"give it values of one type; an expression for the pipeline goes in double quotes"},
	{"division by zero", "{path} divides by zero", "change the divisor"},
	{"out of range", "{path} uses an index that is out of range", "change the index"},
	{"", "{path} cannot be evaluated", vetFix},
}

const (
	importFix = "check the path: an import comes from CUE's standard library, " +
		"from this module (cue.mod/module.cue) or from cue.mod/pkg, and is never downloaded"
	concreteFix = "give it a concrete value, or a default as in *1 | int; the type of a field is text, as in \"int\""
)

// translate reports an error by the first translation whose words it holds.
func (c *cueReader) translate(pos diag.Pos, code diag.Code, err cueerrors.Error, translations []translation) {
	format, args := err.Msg()
	// The words of a syntax error are often in its arguments. Those of other errors are the user's values.
	if code == diag.Syntax {
		format = fmt.Sprintf(format, args...)
	}
	if format == "" {
		format = err.Error()
	}
	applies := func(t translation) bool { return strings.Contains(format, t.words) }
	t := translations[slices.IndexFunc(translations, applies)]
	if t.words == "" && code == diag.Evaluation && c.errors > 0 {
		return // it most likely follows from an error that has been explained
	}
	pairs := []string{"{path}", "the definition"}
	if path := err.Path(); len(path) > 0 {
		pairs[1] = abbreviate(strings.Join(path, "."))
	}
	for i := range 2 {
		arg := "another value"
		if i < len(args) {
			arg = abbreviate(fmt.Sprint(args[i]))
		}
		pairs = append(pairs, "{"+strconv.Itoa(i)+"}", arg)
	}
	c.errorf(pos, code, "%s", strings.NewReplacer(pairs...).Replace(t.message)).Fixf("%s", t.fix)
}

// placeOf returns the first place in the user's files that is known for an error.
func (c *cueReader) placeOf(positions ...token.Pos) diag.Pos {
	if pos, f := c.locate(positions...); f != nil {
		return pos
	}
	return c.home.pos(0)
}

// reportSyntax reports the first error of a file; the others follow from it.
func (c *cueReader) reportSyntax(err error) {
	first := cueerrors.Errors(err)[0]
	pos := c.placeOf(cueerrors.Positions(first)...)
	if strings.Contains(first.Error(), "nest") {
		reportTooDeep(pos, c.reporter)
		return
	}
	c.translate(pos, diag.Syntax, first, syntaxTranslations)
}

// reportLoad reports why the files and their imports could not be gathered.
func (c *cueReader) reportLoad(err error) {
	for _, p := range cueerrors.Positions(err) {
		// An imported file that does not parse is the cause, wherever it is imported.
		if _, f := c.locate(p); f != nil && !c.add(p.Filename()) {
			return
		}
	}
	pos, text := c.placeOf(cueerrors.Positions(err)...), err.Error()
	for _, own := range c.ownFiles {
		for spec := range own.ImportSpecs() {
			path, _ := strconv.Unquote(spec.Path.Value)
			if strings.Contains(path, ".") && strings.Contains(text, ast.ParseImportPath(path).Path) {
				c.errorf(c.placeOf(spec.Path.Pos()), diag.Unreadable, "the package %q cannot be imported", path).
					Fixf(importFix)
				return
			}
		}
	}
	c.errorf(pos, diag.Unreadable, "the CUE package cannot be loaded").
		Fixf("check its imports, and that cue.mod/module.cue is valid and depends on no module that must be downloaded")
}

// reportEvaluation reports one error for each value that has any.
func (c *cueReader) reportEvaluation(root cue.Value, err error) {
	var disjunctions []string // whose discarded alternatives have errors of their own
	all := cueerrors.Errors(err)
	for i, e := range all {
		path := strings.Join(e.Path(), "\x00") + "\x00"
		if slices.ContainsFunc(disjunctions, func(d string) bool { return strings.HasPrefix(path, d) }) {
			continue
		}
		positions := cueerrors.Positions(e)
		if format, _ := e.Msg(); strings.Contains(format, "empty disjunction") {
			disjunctions = append(disjunctions, path)
			if i+1 < len(all) {
				positions = append(positions, cueerrors.Positions(all[i+1])...)
			}
		}
		c.translate(c.bestPlace(root, e.Path(), positions), diag.Evaluation, e, evaluationTranslations)
		if c.errors > maxErrors {
			return
		}
	}
}

// bestPlace chooses among the places that contribute to an error. It prefers the
// last in the main file, since constraints are mostly declared before their use.
func (c *cueReader) bestPlace(root cue.Value, path []string, positions []token.Pos) diag.Pos {
	for _, p := range slices.Backward(positions) {
		if pos, f := c.locate(p); f == c.home {
			return pos
		}
	}
	var along []token.Pos
	for _, label := range path {
		selector := cue.ParsePath(label)
		if i, err := strconv.Atoi(label); err == nil {
			selector = cue.MakePath(cue.Index(i))
		}
		root = root.LookupPath(selector)
		along = slices.Insert(along, 0, root.Pos())
	}
	return c.placeOf(append(positions, along...)...)
}

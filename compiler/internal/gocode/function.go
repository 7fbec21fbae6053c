package gocode

import (
	"crypto/sha256"
	"fmt"
	"go/token"
	"go/types"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/internal/lists"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// Declaration is what a definition says about a function.
type Declaration struct {
	// Name is what expressions call it, and Target is as in lib/iban.Valid.
	Name, Target string
	Pos          diag.Pos
	// Args and Returns hold the types that the signature leaves open. A result that is no struct has the name "".
	Args, Returns map[string]Stated
}

// Stated is a type that a definition gives to a parameter or a result.
type Stated struct {
	Type spec.Type
	Pos  diag.Pos
}

// Function is one that has been checked.
type Function struct {
	*plan.GoFunc
	// Digest covers all of its source. Meaning covers its types too, and leaves out comments and layout.
	Digest, Meaning string
}

// Load returns nil after a mistake.
func Load(d Declaration, diags *diag.List) *Function {
	refuse := func(format string, args ...any) *diag.Diagnostic {
		return diags.Errorf(d.Pos, diag.GoCode, format, args...)
	}
	dot := strings.LastIndexByte(d.Target, '.')
	symbol := d.Target[dot+1:]
	if dot < 1 || !token.IsIdentifier(symbol) || filepath.IsAbs(d.Target) {
		refuse("%q does not name a Go function", d.Target).Fixf("write FOLDER.Name, as in lib/iban.Valid")
		return nil
	}
	folder := filepath.Join(filepath.Dir(d.Pos.Source.Name), filepath.FromSlash(d.Target[:dot]))
	if info, err := os.Stat(folder); err != nil || !info.IsDir() {
		refuse("there is no folder %s", folder).Fixf("the path starts at this file's folder")
		return nil
	}
	s, err := gather(folder)
	if err != nil {
		refuse("the Go code cannot be read: %v", err)
		return nil
	}
	c := s.compile()
	switch {
	case c.err != nil:
		refuse("the Go code cannot be checked: %v", c.err)
		return nil
	case c.types == nil:
		s.report(c.output, d.Pos, diags)
		return nil
	case c.types.Name() == "main" || isInternal(s.importPath):
		refuse("Go lets no other module import a package that is main or internal").Fixf("move the function to another")
		return nil
	}
	exported := lists.Filter(c.types.Scope().Names(), func(name string) bool {
		_, isFunction := c.types.Scope().Lookup(name).(*types.Func)
		return isFunction && token.IsExported(name)
	})
	if !slices.Contains(exported, symbol) {
		refuse("%s exports no function %s", folder, symbol).
			Fixf("name one that starts with a capital letter").Suggest(symbol, exported)
		return nil
	}

	before := diags.Errors()
	f := &plan.GoFunc{Name: d.Name, Package: s.importPath, Symbol: symbol, Files: s.files}
	r := reader{Declaration: d, diags: diags}
	r.signature(f, c.types.Scope().Lookup(symbol).(*types.Func).Signature(), func(param *types.Var) bool {
		return s.varies || c.keeps(param)
	})
	if diags.Errors() > before {
		return nil
	}
	meaning := fmt.Sprint(s.digest(s.meaning), strings.TrimPrefix(s.importPath, s.module), symbol)
	for _, v := range slices.Concat(f.Params, f.Results) {
		meaning += " " + v.Type.String()
	}
	return &Function{f, s.digest(asItIs), fmt.Sprintf("%.6x", sha256.Sum256([]byte(meaning)))}
}

func isInternal(importPath string) bool { return strings.Contains("/"+importPath+"/", "/internal/") }

// reader gives a signature the types of the language.
type reader struct {
	Declaration
	diags *diag.List
}

func (r reader) refuse(fix, format string, args ...any) {
	r.diags.Errorf(r.Pos, diag.GoCode, format, args...).Fixf("%s", fix)
}

func (r reader) signature(f *plan.GoFunc, signature *types.Signature, keeps func(*types.Var) bool) {
	results := signature.Results()
	f.Fails = results.Len() == 2 && isError(results.At(1).Type())
	switch {
	case signature.Variadic() || signature.TypeParams().Len() > 0:
		r.refuse("call it from one that has fixed parameters", "%s is variadic or generic", f.Symbol)
		return
	case results.Len() != 1 && !f.Fails || isError(results.At(0).Type()):
		r.refuse("for several fields, return a struct", "%s must return one value, or one value and an error", f.Symbol)
		return
	}
	for param := range signature.Params().Variables() {
		name := param.Name()
		if name == "" || name == "_" {
			name = fmt.Sprint("arg", len(f.Params)+1)
		}
		v := r.value("the parameter "+name, param.Type(), r.Args[name], "args: {"+name+": %s}", true)
		v.Name, v.Kept = name, keeps(param)
		f.Params = append(f.Params, v)
	}
	r.result(f, results.At(0).Type())
	r.checkNames(r.Args, f.Params, "parameter")
	r.checkNames(r.Returns, f.Results, "field in its result")
}

func (r reader) checkNames(stated map[string]Stated, values []plan.GoValue, what string) {
	names := lists.Map(values, func(v plan.GoValue) string { return v.Name })
	for _, name := range slices.Sorted(maps.Keys(stated)) {
		switch {
		case slices.Contains(names, name):
		case name == "":
			r.diags.Errorf(stated[name].Pos, diag.GoCode, "%s returns a struct", r.Name).
				Fixf("give its fields their types, as in returns: {FIELD: TYPE}")
		default:
			r.diags.Errorf(stated[name].Pos, diag.GoCode, "%s has no %s called %q", r.Name, what, name).
				Fixf("remove it").Suggest(name, names)
		}
	}
}

func (r reader) result(f *plan.GoFunc, t types.Type) {
	f.Rows, t = rowsOf(t)
	fields, isStruct := t.Underlying().(*types.Struct)
	if pointer, isPointer := types.Unalias(t).(*types.Pointer); isPointer && formOf(t) == "" {
		fields, isStruct = pointer.Elem().Underlying().(*types.Struct)
		isStruct = isStruct && formOf(pointer.Elem()) == ""
		f.MayLack = isStruct
	}
	if f.Struct = isStruct && formOf(t) == ""; !f.Struct {
		f.Results = []plan.GoValue{r.value("the result", t, r.Returns[""], "returns: %s", false)}
		return
	}
	for field := range fields.Fields() {
		name := snakeCase(field.Name())
		if !field.Exported() {
			continue
		}
		if slices.ContainsFunc(f.Results, func(v plan.GoValue) bool { return v.Name == name }) {
			r.refuse("rename one of them", "two fields of the result would be called %s", name)
		}
		v := r.value("the field "+field.Name(), field.Type(), r.Returns[name], "returns: {"+name+": %s}", false)
		v.Name, v.Field = name, field.Name()
		f.Results = append(f.Results, v)
	}
	if len(f.Results) == 0 {
		r.refuse("start the names of its fields with capital letters", "the result of %s has no exported field", f.Symbol)
	}
}

// rowsOf takes a slice or an iterator apart.
func rowsOf(t types.Type) (plan.GoRows, types.Type) {
	switch u := t.Underlying().(type) {
	case *types.Slice:
		if formOf(t) != plan.GoBytes {
			return plan.ManyRows, u.Elem()
		}
	case *types.Signature:
		if u.Params().Len() != 1 || u.Results().Len() != 0 {
			break
		}
		yield, ok := u.Params().At(0).Type().Underlying().(*types.Signature)
		if !ok || yield.Results().Len() != 1 || yield.Results().At(0).Type() != types.Typ[types.Bool] {
			break
		}
		if given := yield.Params(); given.Len() == 1 {
			return plan.YieldedRows, given.At(0).Type()
		} else if given.Len() == 2 && isError(given.At(1).Type()) {
			return plan.TriedRows, given.At(0).Type()
		}
	}
	return plan.OneRow, t
}

func isError(t types.Type) bool { return types.Identical(t, types.Universe.Lookup("error").Type()) }

var wordStart = regexp.MustCompile(`([\p{Ll}\d])(\p{Lu})|(\p{Lu})(\p{Lu}\p{Ll})`)

func snakeCase(name string) string {
	return strings.ToLower(wordStart.ReplaceAllString(name, "${1}${3}_${2}${4}"))
}

package pipeline

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/internal/hop/formula"
	"github.com/sluice-etl/sluice/internal/hop/tree"
)

func replaceInString(t *transform) {
	t.read()
	t.fields("fields/field/in_stream_name")
	columns := t.rows.columns()
	for _, n := range t.All("fields/field") {
		f := t.field(n.Text("in_stream_name"))
		x := f.text()
		// A field that is replaced in place more than once gets each in turn.
		if at := slices.IndexFunc(columns, func(c column) bool { return c.name == f.name }); at >= 0 && f.Kind == formula.String {
			x = columns[at].expression
		}
		columns = setColumn(columns, f, t.Setting(n.Text("out_stream_name")), t.replacement(x, n))
	}
	t.reshape("", columns)
}

// javaGroup matches what is special in a replacement: $1 is a group.
var javaGroup = regexp.MustCompile(`\$([0-9])`)

func (t *transform) replacement(x string, n *tree.Node) string {
	isRegex, wholeWord, heedsCase := n.Flag("use_regex"), n.Flag("whole_word"), n.Flag("case_sensitive")
	search, template := n.Text("replace_string"), t.Template(n.Text("replace_by_string"))
	by, byField := formula.Template(template), n.Text("replace_field_by_string")
	switch {
	case n.Flag("set_empty_string"):
		template, by = "", `""`
	case byField != "":
		by = t.field(byField).text()
	}
	if n.Flag("is_unicode") && (isRegex || wholeWord) {
		t.Differsf(`\w, \d, \s and \b know only ASCII; for other letters, write \pL`)
	}
	if !isRegex && !wholeWord && (heedsCase || strings.ToLower(search) == strings.ToUpper(search)) {
		return formula.Call("replace", x, formula.Template(t.Template(search)), by)
	}

	pattern := regexp.QuoteMeta(t.Setting(search))
	if isRegex {
		pattern = t.Pattern(t.Setting(search))
	}
	if wholeWord {
		pattern = `\b` + pattern + `\b`
	}
	if !heedsCase && strings.ToLower(pattern) != strings.ToUpper(pattern) {
		pattern = "(?i)" + pattern
	}
	fixed, isFixed := formula.Fixed(template)
	if isFixed && byField == "" {
		by = formula.Text(javaGroup.ReplaceAllString(fixed, "$${$1}"))
	}
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil || by == `""` || !regexp.MustCompile(pattern).MatchString("") || parsed.Op == syntax.OpBeginText || parsed.Op == syntax.OpEndText {
		return formula.Call("regex_replace", x, formula.Text(pattern), by)
	}
	if parsed.Op != syntax.OpStar || javaGroup.MatchString(fixed) {
		t.Differsf("the pattern %s can match nothing, which is no longer replaced right after another match", search)
		return formula.Call("regex_replace", x, formula.Text(pattern), by)
	}
	// After each match of x*, Java also replaces the empty text that follows. So each match becomes one mark, the
	// replacement goes into every gap, and the marks go again.
	marked := formula.Call("regex_replace", x, formula.Text(strings.TrimSuffix(pattern, "*")+"+"), `"\x00"`)
	return formula.Replace(formula.Call("regex_replace", marked, `""`, by), "\x00", "")
}

package pipeline

import (
	"regexp"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/internal/emit"
	"github.com/sluice-etl/sluice/internal/hop/formula"
)

func tableInput(t *transform) {
	connection, _ := t.Connection("connection")
	if t.Text("lookup") != "" {
		t.Refusef("a query that takes its ? from rows is not supported; use parameters, or read the table and join")
	}
	t.Ignore("execute_each_row", "lazy_conversion_active", "cached_row_meta_active", "row-meta")
	sql := t.Query(t.Text("sql"), t.Text("sql_from_file"), t.Flag("variables_active"))

	// Hop asks the database for the columns at run time, so the file has neither their names nor their types.
	fields := emit.Block()
	declare := func(name string) field {
		f := textField(name)
		f.guess = &formula.Type{}
		at := slices.IndexFunc(t.c.given[t.Name], func(f Field) bool { return strings.EqualFold(f.Name, name) })
		if at >= 0 {
			f.guess.Kind = t.c.given[t.Name][at].Kind
		}
		fields.Set(name, emit.Late(func() any { return f.current().Name() }))
		return f
	}
	items := selectList(sql)
	known := len(items) > 0
	for _, item := range items {
		name := columnName(item)
		if name == "" {
			known = false
			continue
		}
		f := declare(name)
		if strings.EqualFold(item[0], "count") && len(item) > 2 && len(item) <= 4 {
			f.usedAs(intType)
		}
		t.rows.add(f)
	}
	if known {
		t.Differsf("the types of its fields are inferred from how later steps use them, and are otherwise string; " +
			"check them against the table")
	} else {
		t.Refusef("the query does not name all its columns; " +
			"list them under fields, which has those that later steps use")
		t.rows.discover = declare
	}
	t.copiesDone = true
	if t.isSpread() {
		t.Bugf("each of its copies ran the whole query, which multiplied the rows; it now runs once")
	}
	t.step("read_table", emit.Block("connection", connection, "query", sql, "fields", fields))
	if limit := t.Text("limit"); strings.Contains(limit, "${") || t.Int(0, "limit") > 0 {
		t.helper("limit", "limit", t.count(limit))
	}
}

var (
	sqlToken = regexp.MustCompile("(?s)--[^\n]*|/\\*.*?\\*/|'[^']*'|\"[^\"]*\"|`[^`]*`|" +
		"\\$\\{[^}]*\\}|[\\pL\\pN_]+|::|\\S")
	sqlOperator = regexp.MustCompile(`^[-+*/|%:=<>]`)
	sqlName     = regexp.MustCompile("^([\\pL_\"`])")
)

// selectList returns the tokens of each column of a query. Of what is in brackets, only the closing one is kept.
func selectList(sql string) (items [][]string) {
	var item []string
	depth, selecting := 0, false
	for _, token := range append(sqlToken.FindAllString(sql, -1), "from") {
		word := strings.ToLower(token)
		switch {
		case strings.HasPrefix(token, "--") || strings.HasPrefix(token, "/*"):
		case token == "(":
			depth++
		case token == ")":
			depth, item = depth-1, append(item, token)
		case depth > 0:
		case !selecting:
			selecting, item = word == "select", nil
		case word == "distinct" && item == nil:
		case token == "," || token == ";" || word == "from" || word == "union" || word == "where" || word == "order":
			items, item = append(items, item), nil
			if token != "," {
				return items
			}
		default:
			item = append(item, token)
		}
	}
	return nil
}

// columnName returns the name that the tokens of one item end in, unless that is part of an expression.
func columnName(item []string) string {
	if len(item) == 0 {
		return ""
	}
	last := item[len(item)-1]
	if len(item) > 1 && sqlOperator.MatchString(item[len(item)-2]) || !sqlName.MatchString(last) ||
		strings.EqualFold(last, "end") {
		return ""
	}
	return strings.Trim(last, "\"`")
}

// checkOrderable warns of comparing a column that is read as text for want of knowing better.
func (t *transform) checkOrderable(f field) {
	if f.guess != nil {
		t.Differsf("%s is compared as text unless its read_table gives it another type; "+
			"if it is a number or a date, declare that", f.name)
	}
}

func tableOutput(t *transform) {
	t.read()
	connection, _ := t.Connection("connection")
	t.RefuseIf("return_keys", "returning generated keys")
	t.Ignore("use_batch", "return_field")
	options := emit.Block("connection", connection).Option("schema", t.Template(t.Text("schema"))).
		Set("table", t.Template(t.Text("table")))

	var fields []string
	columns := emit.Block()
	for _, n := range t.All("fields/field") {
		if t.Flag("specify_fields") {
			f := t.field(n.Text("stream_name"))
			fields = append(fields, f.name)
			columns.SetUnless(f.name, f.name, n.Text("column_name"))
		}
	}
	t.Ignore("fields", "specify_fields")

	fromField, byDate := t.Flag("tablename_in_field"), t.Flag("partitioning_enabled")
	tableField, dateField := t.Text("tablename_field"), t.Text("partitioning_field")
	daily := t.Flag("partitioning_daily")
	t.Ignore("partitioning_monthly")
	switch keepsName := t.FlagOr(true, "tablename_in_table"); {
	case fromField:
		name := t.field(tableField).name
		options.Set("table", "${row."+name+"}")
		if !keepsName && fields == nil {
			fields = slices.DeleteFunc(t.rows.names(), func(other string) bool { return other == name })
		}
	case byDate && daily:
		options.Set("per_day", t.field(dateField).usedAs(timestampType).name)
	case byDate:
		options.Set("per_month", t.field(dateField).usedAs(timestampType).name)
	}
	truncates, onlyWithRows := t.Flag("truncate"), t.Flag("only_when_have_rows")
	if truncates && !fromField && !byDate {
		options.Set("mode", "replace").Option("allow_empty", !onlyWithRows)
		if onlyWithRows {
			t.Differsf("an empty input still leaves the table as it is, but fails the run")
		}
	}
	if commit := t.Word("commit"); commit != "" && commit != "0" {
		t.Differsf("the load is one transaction, so a failed run leaves the table as it was; "+
			"for Hop's commit every %s rows, add commit_size", t.Text("commit"))
	}
	if t.Flag("auto_update_table_structure") {
		t.Differsf("a missing table is created, but the columns of an existing one are not changed")
		options.Set("create", true)
	}
	options.Option("fields", fields).Option("columns", columns).
		Option("ignore_errors", t.Flag("ignore_errors") && t.onError == nil)
	t.step("write_table", options)
}

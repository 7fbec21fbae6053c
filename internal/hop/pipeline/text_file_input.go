package pipeline

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/internal/emit"
	"github.com/sluice-etl/sluice/internal/hop/formula"
)

func textFileInput(t *transform) {
	t.RefuseIf("accept_filenames", "taking the names of files from a field")
	t.RefuseIf("footer", "a footer")
	t.RefuseIf("line_wrapped", "wrapping lines")
	t.RefuseIf("layout_paged", "a paged layout")
	t.RefuseIf("prependFileName", "putting the file's name before the names of fields")
	if len(t.All("filters/filter")) > 0 {
		t.Refusef("filters on the text of lines are not supported; use comment, or a filter step")
	}
	t.Ignore("filters", "nr_footerlines", "nr_wraps", "nr_lines_per_page", "nr_lines_doc_header", "enclosure_breaks",
		"noempty", "format", "length", "add_to_result_filenames", "accept_field", "accept_transform_name",
		"passing_through_fields", "date_format_locale", "bad_line_files_extension", "error_line_files_extension",
		"line_number_files_extension")
	if compression := t.Word("compression", "file/compression"); compression == "gzip" {
		t.Differsf("a file is decompressed only if its name ends in .gz")
	} else if compression != "" && compression != "none" {
		t.Refusef("%s compression is not supported", compression)
	}

	r := delimited{transform: t, syntax: emit.Block(), fixedWidth: t.Word("file_type", "file/type") == "fixed"}
	r.path = t.inputPaths(r.syntax)
	if t.Text("escapechar") != "" {
		r.syntax.Set("escape", t.character("escapechar"))
	}
	r.syntax.Option("keep_empty", t.Flag("null_if_not_enclosed"))
	if lines := t.Int(1, "nr_headerlines"); t.Flag("header") {
		r.skip = lines
	}
	if name := t.Text("include_field"); t.Flag("include") {
		r.fileName = name
	}
	rowNumber, byFile := t.Text("rownum_field"), t.Flag("rownumByFile")
	if t.Flag("rownum") {
		r.rowNumber = rowNumber
	}
	ignoresErrors, skipsLines := t.Flag("error_ignored"), t.Flag("error_line_skipped")
	r.lenient = ignoresErrors && !skipsLines
	if ignoresErrors && t.Text("error_count_field", "error_fields_field", "error_text_field") != "" {
		t.Refusef("fields that describe ignored errors are not supported; give the step an on_error")
	}
	t.Ignore("error_count_field", "error_fields_field", "error_text_field")
	if t.Flag("date_format_lenient") && slices.Contains(t.Texts("fields/field/type"), "Date") {
		t.Differsf("a date such as 31 February is an error, where Hop rolled it over")
	}
	if t.onError != nil {
		t.Differsf("rows that do not convert now take the error hop, which in Hop carried only unreadable files")
	}
	r.read(false)

	if ignoresErrors && skipsLines && t.onError == nil {
		skipped := &step{name: t.c.freeName(t.Name + " (skipped)"), kind: "pass", options: emit.Line(), isTarget: true}
		cmp.Or(t.guarded, t.main).settings = emit.Block("on_error", emit.Line("to", skipped.name))
		t.c.steps = append(t.c.steps, skipped)
	}
	t.addFileFields(r.rowNumber, byFile)
	t.fillDown()
	if limit := t.Int(0, "limit"); limit > 0 {
		t.helper("limit", "limit", limit)
	}
}

// addFileFields adds the parts of a file's name, and starts the row numbers again in each file.
func (t *transform) addFileFields(rowNumber string, byFile bool) {
	values := emit.Block()
	for _, part := range [][2]string{
		{"shortFileFieldName", `([^/]*)$`}, {"extensionFieldName", `\.([^./]*)$`}, {"pathFieldName", `^(.*)/`},
	} {
		if name := t.Setting(t.Text(part[0])); name != "" {
			values.Set(t.rows.add(computed(name, textType)),
				formula.Call("regex_extract", "file_name()", formula.Text(part[1]), "1"))
		}
	}
	for _, option := range []string{
		"sizeFieldName", "hiddenFieldName", "lastModificationTimeFieldName", "uriNameFieldName", "rootUriNameFieldName",
	} {
		if name := t.Text(option); name != "" {
			t.Refusef("the field %s, which describes the file, is not supported", name)
		}
	}
	file := ""
	if byFile && rowNumber != "" {
		file = t.rows.addHelper("file", textType)
		values.Set(file, "file_name()")
	}
	t.computeAhead("file", values)
	if file != "" {
		t.helper("row in file", "window",
			emit.Block("by", []string{file}, "compute", emit.Block(rowNumber, "row_number()")))
	}
}

// fillDown repeats the last value in the empty cells of the fields that ask for it.
func (t *transform) fillDown() {
	values := emit.Block()
	for _, n := range t.All("fields/field") {
		if n.Flag("repeat") {
			f := t.field(n.Text("name"))
			values.Set(f.name, formula.Call("running_last", f.ref()))
		}
	}
	if values.Len() > 0 {
		t.helper("repeat", "window", emit.Block("compute", values))
	}
}

// inputPaths returns the files to read. Older versions of Hop list their settings side by side.
func (t *transform) inputPaths(options *emit.Map) any {
	list := "file/"
	if t.Get("files/file") != nil {
		list = "files/file/"
	}
	setting := func(option string, i int) string {
		if values := t.Texts(list + option); i < len(values) {
			return values[i]
		}
		return ""
	}
	var paths []string
	for i, name := range t.Texts(list + "name") {
		path, mask := t.Template(name), setting("filemask", i)
		if setting("exclude_filemask", i) != "" {
			t.Refusef("a pattern that excludes files is not supported; narrow the glob in path")
		}
		required, deep := setting("file_required", i) == "Y", setting("include_subfolders", i) == "Y"
		if mask != "" {
			path = strings.TrimSuffix(path, "/") + "/"
			if deep {
				path += "**/"
			}
			path += t.glob(t.Template(mask))
			options.Option("allow_empty", !required)
		}
		paths = append(paths, path)
	}
	return emit.OneOrList(paths)
}

var globPart = regexp.MustCompile(`\$\{[^}]*\}|\.[*+]|\\d\{[1-9]\}|\\.|\[[^^\]][^\]]*\]|.`)

// glob returns the glob for a regular expression over the names of files.
func (t *transform) glob(pattern string) string {
	bare := strings.TrimSuffix(strings.TrimPrefix(pattern, "^"), "$")
	return globPart.ReplaceAllStringFunc(bare, func(part string) string {
		switch {
		case part == ".*":
			return "*"
		case part == ".+":
			return "?*"
		case part == ".":
			return "?"
		case part == `\d`:
			return "[0-9]"
		case strings.HasPrefix(part, `\d{`):
			return strings.Repeat("[0-9]", int(part[3]-'0'))
		case part[0] == '\\' && strings.ContainsAny(part[1:], ".-_ "):
			return part[1:]
		case part[0] == '\\' || len(part) == 1 && strings.ContainsAny(part, "*+?(){}|["):
			t.Refusef("the pattern %s is more than a glob can say; list the files in path", pattern)
		}
		return part
	})
}

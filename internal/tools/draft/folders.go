package draft

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sluice-etl/sluice/runtime/format/sample"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// folderKey is a name that stands before = in folders, and the values that follow it.
type folderKey struct {
	name   string
	values map[string]bool
	// files counts those that have such a folder.
	files int
}

var partitionFolder = regexp.MustCompile(`^([\pL\pN][\pL\pN_ -]*)=(.*)$`)

// folderKeys returns those of some files, the outer ones first.
func folderKeys(files []sample.File) (keys []*folderKey) {
	for _, f := range files {
		for folder := range strings.SplitSeq(filepath.ToSlash(filepath.Dir(f.Path)), "/") {
			match := partitionFolder.FindStringSubmatch(folder)
			if match == nil {
				continue
			}
			at := slices.IndexFunc(keys, func(k *folderKey) bool { return k.name == match[1] })
			if at < 0 {
				at, keys = len(keys), append(keys, &folderKey{name: match[1], values: map[string]bool{}})
			}
			keys[at].values[match[2]] = true
			keys[at].files++
		}
	}
	return keys
}

// folderFields returns a field for each key that is no column of the files.
func (p *Pipeline) folderFields(byPosition bool) (fields []field) {
	if p.source == nil {
		return nil
	}
	var unread []string
	for _, key := range folderKeys(p.source.found) {
		switch {
		case slices.ContainsFunc(p.fields,
			func(f field) bool { return keyOf(f.Column, true) == keyOf(key.name, true) }):
		case byPosition || !slices.Contains([]string{"read_csv", "read_json", "read_parquet"}, p.reader):
			unread = append(unread,
				fmt.Sprintf("%s: '%s'", scalar(identifier(key.name, "folder")), folderValue(key.name)))
		default:
			f := textField(note("from the names of folders"))
			f.Column, f.Optional = key.name, key.files < len(p.source.found)
			if !p.AsText {
				f.Type.Kind = key.kind()
			}
			if key.values["NULL"] && f.Type.Kind == spec.String {
				f.remark = f.and(doubt(`if NULL stands for no value there, add null_if: ["NULL"]`))
			}
			fields = append(fields, f)
		}
	}
	if unread != nil {
		p.check("some columns are only in the names of folders; to read them, add below this step: "+
			"- {name: folders, compute: {%s}}", strings.Join(unread, ", "))
	}
	return fields
}

const hiveNull = "__HIVE_DEFAULT_PARTITION__"

// kind returns that of a type which would spell each value as its folder does.
func (k *folderKey) kind() spec.Kind {
	isNull := func(v string) bool { return v == hiveNull || v == "NULL" }
	values := slices.DeleteFunc(slices.Collect(maps.Keys(k.values)), isNull)
	all := func(fits func(string) bool) bool {
		return len(values) > 0 && !slices.ContainsFunc(values, func(v string) bool { return !fits(v) })
	}
	isInt := func(v string) bool {
		n, _ := strconv.ParseInt(v, 10, 64)
		return strconv.FormatInt(n, 10) == v
	}
	isDate := func(v string) bool {
		_, err := time.Parse(time.DateOnly, v)
		return err == nil
	}
	switch {
	case all(isInt):
		return spec.Int
	case all(isDate):
		return spec.Date
	case all(func(v string) bool { return v == "true" || v == "false" }):
		return spec.Bool
	}
	return spec.String
}

// folderValue returns the expression for a key's value in the name of a folder. Hive escapes it as a URL's path, in
// which a plus is no space.
func folderValue(key string) string {
	escaped := fmt.Sprintf(`regex_extract(file_name(), "\\b%s=([^/]*)", 1)`, key)
	return `null_if(url_decode(replace(` + escaped + `, "+", "%2B")), "` + hiveNull + `")`
}

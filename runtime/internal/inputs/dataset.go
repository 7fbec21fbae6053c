package inputs

import (
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/storage"
)

// marker matches the names of what Spark, Hive and Hadoop leave beside their data, and of the folders that they work
// in. It is narrow, since a file that it takes in error is passed over in silence.
var marker = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(_SUCCESS|_temporary/|__magic(_job-.*)?/|.*_\$folder\$|.*\._COPYING_` +
		`|_(common_)?metadata|_spark_metadata/|_(started_|committed_|committed_vacuum)\d+` +
		`|_tmp\.-ext-\d+/|_tmp\.\d+_\d+.*|_task_tmp\..*|_impala_insert_staging/)$`)
})

// isLeftByJob reports whether a path has a marker among its names, other than those that were asked for.
func isLeftByJob(path string, named []string) bool {
	for rest := path; rest != ""; {
		name, below, isFolder := strings.Cut(rest, "/")
		spelled := name
		if isFolder {
			spelled += "/"
		}
		isHistory := name == "_logs" && strings.HasPrefix(below, "history/")
		if strings.Contains(name, "_") && !slices.Contains(named, name) &&
			(isHistory || marker().MatchString(spelled)) {
			return true
		}
		rest = below
	}
	return false
}

// search is what a glob or a folder has found. Its folders are spelled with slashes, and end in one unless empty.
type search struct {
	files []storage.Object
	// pattern is the path as it was given, and root the folder of it that holds all the files.
	pattern, root string
	// contents returns the names in a folder, which need not be below the root.
	contents func(folder string) ([]string, error)
}

// data returns the files that hold rows. What the pattern names outright is never left out.
func (s search) data() ([]storage.Object, error) {
	named := strings.Split(filepath.ToSlash(s.pattern), "/")
	files := slices.DeleteFunc(s.files, func(f storage.Object) bool {
		return isLeftByJob(filepath.ToSlash(f.Path), named)
	})

	seen := map[string]bool{}
	for _, file := range files {
		folder, _ := path.Split(filepath.ToSlash(file.Path))
		for !seen[folder] {
			seen[folder] = true
			parent, name := path.Split(strings.TrimSuffix(folder, "/"))
			if err := s.refuseTable(folder, parent, name, named); err != nil {
				return nil, err
			}
			// A path may start inside a table, at a partition.
			if len(folder) > len(s.root) || strings.Contains(name, "=") {
				folder = parent
			}
		}
	}
	return files, nil
}

// refuseTable fails for a folder of a table whose log says which of its files count.
func (s search) refuseTable(folder, parent, name string, named []string) error {
	type sign struct {
		format report.Safe
		// The table has a folder of this name, with a file that has this in its name.
		table, log, file string
	}
	signs := []sign{{"Delta", folder, "_delta_log", ""}, {"Hudi", folder, ".hoodie", "hoodie.properties"}}
	if name == "data" || name == "metadata" {
		signs = append(signs, sign{"Iceberg", parent, "metadata", ".metadata.json"})
	}
	for _, sign := range signs {
		if slices.Contains(named, sign.log) {
			continue
		}
		names, err := s.contents(sign.table + sign.log + "/")
		if err != nil {
			return Failure(s.pattern, err)
		}
		if slices.ContainsFunc(names, func(name string) bool { return strings.Contains(name, sign.file) }) {
			return engine.InputErrorf(s.pattern, 0,
				"this is in the %s table %s, whose files also hold rows that were deleted or never committed; "+
					"export the table as plain files, and read those", sign.format, tableName(sign.table))
		}
	}
	return nil
}

func tableName(folder string) string {
	if folder == "" {
		return "."
	}
	return strings.TrimSuffix(folder, "/")
}

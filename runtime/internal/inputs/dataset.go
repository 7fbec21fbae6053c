package inputs

import (
	"bytes"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/storage"
)

// markers are globs for what Spark, Hive and Hadoop leave beside their data, and for the folders that they work in.
// A 0 stands for any number. They are narrow, since a file that they take in error is passed over in silence. A
// regular expression would add 3% to every binary.
var markers = []string{
	"_SUCCESS", "_temporary/", "__magic/", "__magic_job-*/", "*_$folder$", "*._COPYING_",
	"_metadata", "_common_metadata", "_spark_metadata/", "_started_0", "_committed_0", "_committed_vacuum0",
	"_tmp.-ext-0/", "_tmp.0_0*", "_tmp.0_0*/", "_task_tmp.*", "_task_tmp.*/", "_impala_insert_staging/",
}

// isMarker takes the name of a file, or that of a folder with a slash after it.
func isMarker(name string) bool {
	var shape []byte
	for _, c := range []byte(name) {
		if c < '0' || c > '9' {
			shape = append(shape, c)
		} else if !bytes.HasSuffix(shape, []byte("0")) {
			shape = append(shape, '0')
		}
	}
	return slices.ContainsFunc(markers, func(glob string) bool {
		matches, _ := path.Match(glob, string(shape)) // the globs are well formed
		return matches
	})
}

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
			(isHistory || isMarker(spelled)) {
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

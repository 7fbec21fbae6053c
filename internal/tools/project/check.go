package project

import (
	"path/filepath"

	"github.com/sluice-etl/sluice/compiler"
	"github.com/sluice-etl/sluice/compiler/diag"
)

// Check reports the mistakes in some files, and in the files of Sluice's that are in or under some folders.
func Check(paths []string, diags *diag.List) error {
	files, err := Find(paths, checked)
	if err != nil {
		return err
	}
	declared := declarations{}
	var environments []string
	for _, path := range files {
		if isEnvironment(path) {
			environments = append(environments, path)
		} else {
			declared[absolute(path)] = compiler.Check(path, diags)
		}
	}
	for _, path := range environments {
		compiler.CheckEnvironment(path, declared.around(path), diags)
	}
	return nil
}

// declarations holds the parameters of each file that has been compiled, by its absolute path.
type declarations map[string]compiler.Params

// around returns the parameters of the project that an environment file serves. It compiles the files that it has not
// seen, and keeps their mistakes to itself.
func (d declarations) around(environment string) (params compiler.Params) {
	files, err := declaring.in(homeOf(environment))
	params.Incomplete = err != nil || len(files) == 0
	for _, path := range files {
		key := absolute(path)
		if _, known := d[key]; !known {
			d[key] = compiler.Check(path, new(diag.List))
		}
		params.Merge(d[key])
	}
	return params
}

func absolute(path string) string {
	path, _ = filepath.Abs(path) // without a working directory, no file was found
	return path
}

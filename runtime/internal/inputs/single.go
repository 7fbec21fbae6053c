package inputs

import "github.com/sluice-etl/sluice/runtime/engine"

// First returns the file at a path, or the first that a glob matches.
func First(path string) (File, error) {
	files, err := Find(path)
	if err != nil {
		return File{}, err
	}
	if len(files) == 0 {
		return File{}, engine.InputErrorf(path, 0, "no file matches")
	}
	return files[0], nil
}

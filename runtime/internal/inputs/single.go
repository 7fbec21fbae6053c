package inputs

import "github.com/sluice-etl/sluice/runtime/engine"

// Changed returns the error for a file that was written to during the run.
func Changed(name string) error {
	return engine.InputErrorf(name, 0, "the file changed while it was being read; run again once it is complete")
}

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

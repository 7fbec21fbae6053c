// Package inputs finds and opens the files that readers read, and binds their columns to fields.
package inputs

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/storage"
)

// StagingPrefix starts the name of every file that a run has not published. No glob matches one.
const StagingPrefix = ".sluice-"

// identity is the same for any spelling of a file's path.
func identity(f storage.Object, workingFolder string) string {
	switch {
	case storage.Remote(f.Path) || f.Path == storage.Stdin:
		return f.Path
	case filepath.IsAbs(f.Path):
		return filepath.Clean(f.Path)
	}
	return filepath.Join(workingFolder, f.Path)
}

// differs reports whether a file has been written to since it was listed. The files of /proc are always empty and new.
func differs(listed, now storage.Object) bool {
	return listed.Version != "" && (now.Size != listed.Size || now.Version != listed.Version && listed.Size > 0)
}

// List returns a reader's files in the order of its paths, each glob or folder sorted bytewise, and tells the run
// their size. A file that several paths match comes once.
func List(run *engine.Run, input spec.Input) ([]storage.Object, error) {
	var files []storage.Object
	seen := map[string]bool{}
	here, _ := os.Getwd() // without it, a relative path is only told from an absolute one
	for _, template := range input.Paths {
		found, err := findSome(run.Context, run.Params.Expand(template), input.AllowEmpty)
		if err != nil {
			return nil, err
		}
		for _, file := range found {
			if key := identity(file, here); !seen[key] {
				files, seen[key] = append(files, file), true
			}
		}
	}
	var total int64
	for _, file := range files {
		total += file.Size
	}
	run.SetInputSize(total)
	return files, nil
}

func findSome(ctx context.Context, path string, allowNone bool) ([]storage.Object, error) {
	files, err := find(ctx, path)
	if err != nil || len(files) > 0 || allowNone {
		return files, err
	}
	inside := strings.TrimSuffix(path, "/") + "/**"
	if found, _ := find(ctx, inside); len(found) > 0 {
		return nil, engine.InputErrorf(path, 0, "only folders match; to read the files in them, write %s", inside)
	}
	return nil, engine.InputErrorf(path, 0, "no file matches; if that is normal, set allow_empty: true")
}

// find returns the files that a reader reads of a path: one file, or the data in a folder or under a glob.
func find(ctx context.Context, path string) ([]storage.Object, error) {
	if storage.Remote(path) {
		return findRemote(ctx, storage.Clean(path))
	}
	if path == storage.Stdin {
		return []storage.Object{{Path: path}}, nil
	}
	s := search{pattern: path, contents: namesIn}
	info, err := os.Stat(path)
	switch {
	case path == "":
		return nil, engine.InputErrorf("", 0, "the path of the input is empty")
	case err == nil && !info.IsDir():
		return []storage.Object{fileOf(path, info)}, nil
	case err == nil:
		s.root = path
		s.files, err = glob(disk{}, path, []string{"**"})
	case !isGlob(path):
		return nil, Failure(path, err)
	default:
		s.root = filepath.Dir(path[:strings.IndexAny(path, wildcards)+1])
		s.files, err = Find(path)
	}
	if err != nil {
		return nil, err
	}
	s.root = strings.TrimPrefix(filepath.ToSlash(filepath.Clean(s.root))+"/", "./")
	return s.data()
}

// namesIn takes a folder that cannot be read for an empty one, since it is only searched for the signs of a table.
func namesIn(folder string) ([]string, error) {
	names, _, _ := disk{}.list(folder)
	return names, nil
}

// Find returns all the local files that match a glob, whether or not they hold data.
func Find(pattern string) ([]storage.Object, error) {
	root := filepath.VolumeName(pattern)
	rest := filepath.ToSlash(pattern[len(root):])
	if strings.HasPrefix(rest, "/") {
		root += string(filepath.Separator)
	}
	return glob(disk{}, root, strings.FieldsFunc(rest, func(r rune) bool { return r == '/' }))
}

func fileOf(path string, info fs.FileInfo) storage.Object {
	if info.Mode().IsRegular() {
		return storage.Object{Path: path, Size: info.Size(), Version: strconv.FormatInt(info.ModTime().UnixNano(), 10)}
	}
	return storage.Object{Path: path}
}

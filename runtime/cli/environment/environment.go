// Package environment reads the files that give parameters their values in one place of deployment. It parses
// their YAML itself, since gopkg.in/yaml.v3 would add 246 kB (3.9%) to the binary of examples/sales.
package environment

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sluice-etl/sluice/runtime/spec"
)

const maxBytes = 1 << 20

// Extensions are those of environment files, in the order in which a name is tried with them.
var Extensions = []string{".yaml", ".yml", ".json"}

// File is an environment file.
type File struct {
	Path string
	// Params holds templates, in which only the names that the file does not itself define are left.
	Params     map[string]string
	RunConfigs []spec.RunConfig

	grown int
}

// Load reads the environment that a name or a path stands for.
func Load(nameOrPath, project string) (*File, error) {
	path, err := locate(nameOrPath, project)
	if err != nil {
		return nil, err
	}
	text, err := Read(path)
	var file *File
	if err == nil {
		file, err = Parse(text)
	}
	if placed, ok := errors.AsType[*LineError](err); ok {
		return nil, fmt.Errorf("%s:%d: %s", path, placed.Line, placed.Message)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	file.Path = path
	return file, nil
}

func locate(name, project string) (string, error) {
	folder := filepath.Join(project, "environments")
	var candidates []string
	isPath := strings.ContainsAny(name, `/\`) || slices.Contains(Extensions, filepath.Ext(name))
	if isPath {
		candidates = []string{name, filepath.Join(project, name), filepath.Join(folder, name)}
	} else {
		for _, extension := range Extensions {
			candidates = append(candidates, filepath.Join(folder, name+extension))
		}
	}
	for _, path := range candidates {
		if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
			return path, nil
		}
	}
	if isPath {
		return "", fmt.Errorf("there is no environment file %s", name)
	}
	var known []string
	entries, _ := os.ReadDir(folder) // without the folder there are none
	for _, entry := range entries {
		if extension := filepath.Ext(entry.Name()); slices.Contains(Extensions, extension) {
			known = append(known, strings.TrimSuffix(entry.Name(), extension))
		}
	}
	if len(known) == 0 {
		return "", fmt.Errorf("there is no environment file %s; name the project's folder with -j, or give -e a path",
			candidates[0])
	}
	return "", fmt.Errorf("there is no environment file %s; the environments are %s",
		candidates[0], strings.Join(known, ", "))
}

// Read returns the text of a file, up to just past the size that [Parse] takes.
func Read(path string) ([]byte, error) {
	file, err := os.Open(path)
	var text []byte
	if err == nil {
		defer file.Close()
		text, err = io.ReadAll(io.LimitReader(file, maxBytes+1))
	}
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, inner.Err
	}
	return text, err
}

// Parse reads the text of a file. It never quotes a value in an error, since it may be a secret.
func Parse(text []byte) (*File, error) {
	text = bytes.TrimPrefix(text, []byte("\uFEFF"))
	switch {
	case len(text) > maxBytes:
		return nil, errors.New("the file is larger than 1 MiB")
	case bytes.HasPrefix(text, []byte("\xFF\xFE")), bytes.HasPrefix(text, []byte("\xFE\xFF")):
		return nil, errors.New("the file is in UTF-16; save it as UTF-8")
	case !utf8.Valid(text):
		return nil, errors.New("the file is not in UTF-8; save it as that")
	case bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")):
		return parseHop(text)
	}
	root, err := parseYAML(string(text))
	if err != nil {
		return nil, err
	}
	return interpret(root)
}

func parseHop(text []byte) (*File, error) {
	type variables []struct{ Name, Value string }
	var document struct {
		Variables variables
		Config    struct{ Variables variables }
	}
	if err := json.Unmarshal(text, &document); err != nil {
		offset := int64(len(text))
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			offset = syntax.Offset
		} else if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			offset = mistyped.Offset
		}
		return nil, errorf(1+bytes.Count(text[:offset], []byte("\n")), "this is not JSON of the form %s", hopShape)
	}
	if document.Variables == nil && document.Config.Variables == nil {
		return nil, fmt.Errorf("a JSON environment has the form %s", hopShape)
	}
	file := &File{Params: map[string]string{}}
	for _, variable := range slices.Concat(document.Config.Variables, document.Variables) {
		if err := file.set(variable.Name, variable.Value); err != nil {
			return nil, err
		}
	}
	return file, nil
}

const hopShape = `{"variables": [{"name": "input", "value": "sales.csv"}]}`

// set replaces the names of earlier entries in a value, and leaves the rest of it as it was written.
func (f *File) set(name, template string) error {
	var text strings.Builder
	at := 0
	for piece := range spec.Pieces(template) {
		if earlier, ok := f.Params[piece.Text]; ok && piece.IsName {
			f.grown += len(earlier)
			if f.grown > maxBytes {
				return errors.New("the values pass 1 MiB as the names in them are replaced")
			}
			text.WriteString(template[at:piece.Offset] + earlier)
			at = piece.Offset + len("${}") + len(piece.Text)
		}
	}
	f.Params[name] = text.String() + template[at:]
	return nil
}

func interpret(root *node) (*File, error) {
	if version := root.get("version"); version == nil {
		return nil, errorf(1, "the file has no version; start it with version: 1, and put the values under params:")
	} else if version.text != "1" {
		return nil, errorf(version.line, "this binary reads only version: 1")
	}
	if err := root.allow("version", "description", "params", "run_configs"); err != nil {
		return nil, err
	}
	file := &File{Params: map[string]string{}}
	params, err := root.get("params").scalars()
	if err != nil {
		return nil, err
	}
	for _, param := range params {
		if err := file.set(param.key, param.text); err != nil {
			return nil, err
		}
	}
	configs, err := root.get("run_configs").entries()
	if err != nil {
		return nil, err
	}
	for _, config := range configs {
		if _, err := config.scalars(); err != nil {
			return nil, err
		}
		if err := config.allow("threads", "row_set_size", "memory"); err != nil {
			return nil, err
		}
		file.RunConfigs = append(file.RunConfigs, spec.RunConfig{
			Name: config.key, Threads: config.textOf("threads"), RowSetSize: config.textOf("row_set_size"),
			Memory: config.textOf("memory"),
		})
	}
	return file, nil
}

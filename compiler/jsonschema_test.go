package compiler

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"gopkg.in/yaml.v3"
)

func jsonValidator(t *testing.T) (schema *jsonschema.Schema, validate func(source []byte) error) {
	t.Helper()
	text, err := JSONSchema()
	if err != nil {
		t.Fatal(err)
	}
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	validators := jsonschema.NewCompiler()
	if err := validators.AddResource("sluice.schema.json", document); err != nil {
		t.Fatal(err)
	}
	schema = validators.MustCompile("sluice.schema.json")
	return schema, func(source []byte) error {
		var value any
		if err := yaml.Unmarshal(source, &value); err != nil {
			t.Fatal(err)
		}
		asJSON, err := json.Marshal(value) // which makes text of dates, as an editor does
		if err == nil {
			value, err = jsonschema.UnmarshalJSON(bytes.NewReader(asJSON))
		}
		if err != nil {
			t.Fatal(err)
		}
		return schema.Validate(value)
	}
}

func TestJSONSchemaAdmitsTheExamples(t *testing.T) {
	_, validate := jsonValidator(t)
	for _, folder := range []string{"../examples", "../bench/jobs", "../templates/starter"} {
		count := 0
		err := filepath.WalkDir(folder, func(path string, _ fs.DirEntry, err error) error {
			if err != nil || filepath.Ext(path) != ".yaml" || filepath.Base(filepath.Dir(path)) == "environments" {
				return err
			}
			source, err := os.ReadFile(path)
			if err != nil {
				return err
			}
			if err := validate(source); err != nil {
				t.Errorf("%s: %v", path, err)
			}
			count++
			return nil
		})
		if err != nil || count == 0 {
			t.Errorf("%s: %d files, %v", folder, count, err)
		}
	}
}

func TestJSONSchemaFindsMistakes(t *testing.T) {
	_, validate := jsonValidator(t)
	const pipeline, workflow = "version: 1\npipeline: p\nsteps: ", "version: 1\nworkflow: w\nactions: "
	for source, want := range map[string]string{
		pipeline + "[]": "minItems",
		pipeline + "[{name: a, pass: {}, copys: 4}]":               "'copys' not allowed",
		pipeline + "[{name: a, pass: {}, copies: 0}]":              "minimum",
		pipeline + "[{name: a, pass: {}, copies: four}]":           "/steps/0/copies",
		pipeline + "[{name: a, write_csv: {}}]":                    "missing property 'path'",
		pipeline + "[{name: a, write_csv: {path: a, quoting: x}}]": "'needed', 'strings', 'all'",
		workflow + "[{name: a, log: hi, timeout: soon}]":           "/actions/0/timeout",
		"version: 2\ncases: [{name: a}]":                           "/version",
		"version: 1\nrun_configs: {big: {threads: 5000}}":          "maximum",
	} {
		if err := validate([]byte(source)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngives %v, want %q", source, err, want)
		}
	}
}

func TestJSONSchemaExplainsKeys(t *testing.T) {
	schema, _ := jsonValidator(t)
	for !strings.HasSuffix(schema.Then.Ref.Location, "/Pipeline") {
		schema = schema.Else
	}
	timezone := schema.Then.Ref.Properties["timezone"]
	if !strings.Contains(timezone.Description, "Europe/Paris") || timezone.Default == nil || *timezone.Default != "UTC" {
		t.Errorf("timezone has the description %q and the default %v", timezone.Description, timezone.Default)
	}
}

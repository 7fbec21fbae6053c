package compiler_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice-etl/sluice/compiler"
	"github.com/sluice-etl/sluice/compiler/diag"
)

const passwordCallee = `{version: 1, pipeline: load, params: {key: null, token: {secret: true, env: T}},
  connections: {db: {driver: postgres, url: "postgres://etl:${key}@db/dwh"}},
  steps: [{name: in, read_table: {connection: db, table: t, fields: {id: int}}},
    {name: out, write_csv: {path: o.csv}}]}`

// checkWorkflow returns what is said of a workflow, in every format. The project's file is given without its version.
func checkWorkflow(t *testing.T, name, top, action, project string) string {
	t.Helper()
	dir := t.TempDir()
	files := map[string]string{
		name:                  "version: 1\nworkflow: \"w\"\n" + top + "\nactions: [{name: \"a\", " + action + "}]\n",
		"load.yaml":           passwordCallee,
		"sluice-project.yaml": "version: 1\n" + project,
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	var diags diag.List
	var said strings.Builder
	compiler.Check(filepath.Join(dir, name), &diags)
	if err := errors.Join(diags.WriteText(&said), diags.WriteJSON(&said), diags.WriteGitHub(&said)); err != nil {
		t.Fatal(err)
	}
	return said.String()
}

const (
	anyAction = `log: "x"`
	mailWith  = `mail: {server: s, from: a@example.com, to: b@example.com, subject: s, user: u, password: `
)

func TestAWrittenPasswordIsRefusedAndNeverShown(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ top, action, project string }{
		{top: `connections: {db: {driver: postgres, url: "postgres://db/dwh", password: hunter2, retries: many}}`},
		{top: `connections: {db: {driver: postgres, url: "postgres://etl:p@hunter2@db/dwh"}}`},
		{top: `connections: {db: {driver: postgres, url: "host=db password = hunter2"}}`},
		{top: `connections: {db: {driver: mysql, url: "etl:hunter2@tcp(db)/dwh"}}`},
		{top: `params: {a: hunter2, b: "${a}"}
connections: {db: {driver: mysql, url: "mysql://etl:${b}@db/dwh"}}`},
		{top: `params: {url: "postgres://etl:hunter2@db/dwh"}`},
		{top: `params: {db_password: hunter2}`},
		{top: `params: {pin: {secret: true, type: int, default: hunter2}}`},
		{project: `connections: {unused: {driver: postgres, url: "postgres://db/dwh", password: "hunter\x32"}}`},
		{project: `params: {key: hunter2}`, action: mailWith + `"${key}"}`},
		{action: mailWith + `hunter2}`},
		{action: `set: {key: hunter2}}, {name: b, ` + mailWith + `"${key}"}`},
		{action: `http: "https://etl:hunter2@example.com/"`},
		{action: `http: "https://example.com/?api_key=hunter2"`},
		{action: `http: {url: "https://example.com/", headers: {Authorization: Bearer hunter2}}`},
		{action: `http: {url: "https://example.com/", headers: {X-Api-Key: "${k}"}}`, top: `params: {k: hunter2}`},
		{action: `http: {url: "https://example.com/", query: {token: hunter2}}`},
		{action: `http: {url: "https://example.com/", json: {login: [{password: hunter2}]}}`},
		{action: `command: {args: [psql], env: {PGPASSWORD: hunter2}}`},
		{action: `command: [tool, --password, hunter2]`},
		{action: `command: [curl, -s, -u, "etl:hunter2", "https://example.com"]`},
		{action: `command: [sh, -c, "mysqldump -u etl -phunter2 shop"]`},
		{action: `command: [curl, -H, "Authorization: Bearer hunter2"]`},
		{action: `file_exists: "s3://KEY:hunter2@lake/a.csv"`},
		{action: `pipeline: {file: load.yaml, params: {key: hunter2}}`},
		{action: `pipeline: {file: load.yaml, params: {key: "${run.id}", token: "${k}"}}`, top: `params: {k: hunter2}`},
	} {
		if c.action == "" {
			c.action = anyAction
		}
		said := checkWorkflow(t, "w.yaml", c.top, c.action, c.project)
		if !strings.Contains(said, "error[secret]") || strings.Contains(said, "hunter") {
			t.Errorf("%+v:\n%s", c, said)
		}
	}
}

func TestAnotherMistakeShowsNoPassword(t *testing.T) {
	t.Parallel()
	const connection = "connections:\n  db:\n    driver: postgres\n    url: postgres://db/dwh\n    "
	for _, c := range [][2]string{
		{"w.yaml", connection + "pasword: hunter2"},
		{"w.yaml", connection + "password: *hunter2"},
		{"w.yaml", connection + "password: @hunter2"},
		{"w.yaml", connection + "password: hunter2: x"},
		{"w.yaml", connection + "password: [hunter2]"},
		{"w.yaml", connection + `password: "hunter2\q"`},
		{"w.yaml", connection + "url: postgres://etl:hunter2@db/dwh"},
		{"w.yaml", "password: hunter2"},
		{"w.cue", `connections: db: {driver: "postgres", url: "postgres://db/dwh", password: "hunter2" & int}`},
	} {
		if said := checkWorkflow(t, c[0], c[1], anyAction, ""); !strings.Contains(said, "error[") ||
			strings.Contains(said, "hunter") {
			t.Errorf("%s:\n%s", c[1], said)
		}
	}
}

func TestAPasswordFromOutsideCompiles(t *testing.T) {
	t.Parallel()
	const params = `params: {k: {secret: true, env: K}, plain: {env: P}, empty: "", host: db,
  ask_password: {type: bool, default: false}}`
	for _, action := range []string{
		mailWith + `"${k}"}`, mailWith + `"${plain}"}`, mailWith + `"${empty}"}`,
		`http: {url: "https://etl:${k}@${host}:8443/a@b?page_token=1", headers: {Authorization: "Token token=${k}"}}`,
		`command: [curl, -u, "etl:${k}", "https://example.com"]`, `command: [mysql, -p, -P3306, shop]`,
		`command: {args: [tool, --password, "${k}", --token, --verbose], env: {PGPASSWORD: "${k}", PWD: /srv}}`,
		`pipeline: {file: load.yaml, params: {key: "${plain}", token: "${k}"}}`,
	} {
		if said := checkWorkflow(t, "w.yaml", params, action, ""); said != "[]\n" {
			t.Errorf("%s:\n%s", action, said)
		}
	}
}

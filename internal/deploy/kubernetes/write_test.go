package kubernetes

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"gopkg.in/yaml.v3"

	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/runtime/cli"
	"github.com/sluice-etl/sluice/runtime/spec"
)

func manifests(t *testing.T, o Options, params ...spec.Param) string {
	t.Helper()
	o.Image = "sales"
	if err := o.Check(); err != nil {
		t.Fatal(err)
	}
	d, err := New(&plan.Pipeline{Pipeline: spec.Pipeline{Name: "sales", Params: params, Sharding: spec.Sharding{Scans: 1}}}, o)
	if err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	if err := d.Write(&text); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func shellLines(manifests string) (script string) {
	for line := range strings.Lines(manifests) {
		if command, ok := strings.CutPrefix(line, "#> "); ok {
			script += command
		}
	}
	return script
}

func TestTextStaysText(t *testing.T) {
	plain := shellLines(manifests(t, Options{Shards: 2}))
	reference := regexp.MustCompile(`\$\$|\$\(\w+\)`)
	for _, text := range []string{
		"", "no", "a: b # c", `"`, `\n'`, "a,b=c", " {{.Image}} ", "$(HOME) $$ $$(HOME) $", "é😀\x7f\x1b\ufeff",
		"a\n---\nkind: Pod", "a\n#> echo b", "a\r\u0085\u2028b",
	} {
		options, params := Options{Params: map[string]string{"note": text}}, []spec.Param{{Name: "note"}, {Name: "key", Required: true, Env: "K" + text}}
		var job struct {
			Spec struct {
				Template struct {
					Spec struct{ Containers []struct{ Args []string } }
				}
			}
		}
		if err := yaml.Unmarshal([]byte(manifests(t, options, params...)), &job); err != nil {
			t.Fatalf("%q: %v", text, err)
		}
		args := job.Spec.Template.Spec.Containers[0].Args
		expanded := reference.ReplaceAllString(args[len(args)-1], "$$") // as the kubelet would, with every variable set to $
		got, err := cli.ParseParams([]string{strings.TrimPrefix(expanded, "--parameters=")})
		if err != nil || !cmp.Equal(got, options.Params) {
			t.Errorf("%q reaches the binary as %q, %v", text, got, err)
		}

		options.Shards, options.Work = 2, "work"+text
		if diff := cmp.Diff(plain, shellLines(manifests(t, options, params...))); diff != "" {
			t.Errorf("%q changes the shell lines:\n%s", text, diff)
		}
	}
}

// fakeKubectl notes what is patched. Each Job is found running once, and then complete, unless it is $FAILING.
const fakeKubectl = `#!/bin/sh
[ "$1 $2" = "-n etl" ] || exit 2
shift 2
case "$1 $2 $5" in
"get configmap jsonpath={.data.id}") printf %s "$ID" ;;
"get configmap "*) printf uid ;;
"patch configmap "*) echo "$5" >>calls ;;
"patch job "*) echo "release $3" >>calls ;;
"get job "*)
	[ -e "$3" ] || exec touch "$3"
	echo "end $3" >>calls
	if [ "$3" = "$FAILING" ]; then echo "$CONDITION: why"; else echo "Complete: done"; fi ;;
"get pods "*) printf 'pod/old\npod/new\n' ;;
"logs pod/new ") echo last words ;;
esac
`

func TestShellLinesRunPhasesInOrder(t *testing.T) {
	script := shellLines(manifests(t, Options{Shards: 2, Namespace: "etl"}))
	const untilScan = "release sales-split\nend sales-split\nrelease sales-scan\nend sales-scan\n"
	for name, c := range map[string]struct {
		env       []string
		id, calls string
		code      int
	}{
		"success":         {[]string{"ID=mine"}, "mine", untilScan + "release sales-finish\nend sales-finish\n", 0},
		"failed":          {[]string{"FAILING=sales-scan", "CONDITION=Failed"}, "uid", untilScan, 1},
		"pods still stop": {[]string{"FAILING=sales-scan", "CONDITION=FailureTarget"}, "uid", untilScan, 1},
	} {
		dir := t.TempDir()
		for program, text := range map[string]string{"kubectl": fakeKubectl, "sleep": "#!/bin/sh\n[ $(wc -l <calls) -lt 10 ]\n"} {
			if err := os.WriteFile(filepath.Join(dir, program), []byte(text), 0o700); err != nil {
				t.Fatal(err)
			}
		}
		sh := exec.CommandContext(t.Context(), "sh")
		sh.Dir, sh.Stdin, sh.Env = dir, strings.NewReader(script), append([]string{"PATH=" + dir + ":" + os.Getenv("PATH")}, c.env...)
		output, err := sh.CombinedOutput()
		if sh.ProcessState.ExitCode() != c.code || strings.Contains(string(output), "last words") != (c.code != 0) {
			t.Errorf("%s: %v, want code %d and the last words of a failed pod:\n%s", name, err, c.code, output)
		}
		calls, _ := os.ReadFile(filepath.Join(dir, "calls")) // without it, the comparison fails
		if diff := cmp.Diff(`{"immutable":true,"data":{"id":"`+c.id+"\"}}\n"+c.calls, string(calls)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

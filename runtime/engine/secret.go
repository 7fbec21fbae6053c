package engine

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-etl/sluice/runtime/logs"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/storage"
)

// fileSuffix makes, of a secret's variable, the variable that names a file.
const fileSuffix = "_FILE"

// secretFromFile reads a secret without the line end that editors add.
func secretFromFile(p spec.Param, getenv func(string) (string, bool)) (text string, given bool, err error) {
	variable := p.Env + fileSuffix
	path, given := getenv(variable)
	if !given {
		return "", false, nil
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return "", false, fmt.Errorf("parameter %q is to come from the file that %s names: %w", p.Name, variable, err)
	}
	return strings.TrimRight(string(content), "\r\n"), true, nil
}

func (p *Pipeline) secretsInPaths() []spec.Param {
	return slices.DeleteFunc(slices.Clone(p.Params), func(param spec.Param) bool {
		inPath := func(template string) bool { return strings.Contains(template, "${"+param.Name+"}") }
		return !param.Secret || !slices.ContainsFunc(p.Paths, inPath)
	})
}

// hidePathSecrets hides the secrets in paths as the name of a file will spell them too.
func (ps *Params) hidePathSecrets(pipeline *Pipeline, log *logs.Logger) {
	for _, p := range pipeline.secretsInPaths() {
		for _, form := range PathSpellings(ps.Text(p.Name)) {
			log.Hide(form)
			ps.pathSecrets.Hide(form)
		}
	}
}

// shortestStretch is the least that a part of a secret path must hold to be hidden by itself. An extension holds less.
const shortestStretch = 6

// PathSpellings returns what a secret in a path can become in the name of a file: itself, its cleaned form, and what
// is left of it around a glob.
func PathSpellings(secret string) []string {
	forms := []string{secret}
	stretches := strings.FieldsFunc(secret, func(c rune) bool { return strings.ContainsRune("*?[]{},", c) })
	for i, stretch := range stretches {
		for _, form := range []string{stretch, filepath.Clean(stretch), storage.Clean(stretch)} {
			long := len(form) >= shortestStretch || i == 0 && len(form) > len("../")
			if long && !slices.Contains(forms, form) {
				forms = append(forms, form)
			}
		}
	}
	return forms
}

// MaskPath returns the name of a file as rows may hold it. Only the secrets that are in paths are masked, since a
// password that merely spells a folder's name must not change the rows.
func (ps *Params) MaskPath(name string) string { return ps.pathSecrets.Mask(name) }

// Concealer spells paths so that a file may hold them, and reads them back. Each secret becomes its name, between bytes
// that no path has. The whole is quoted, since JSON cannot hold every byte.
type Concealer struct{ conceal, reveal *strings.Replacer }

// Concealer returns that for the secrets in the run's paths. A password that merely spells a part of one is left alone,
// or the path would be another once the password has changed.
func (r *Run) Concealer() Concealer {
	var forth, back []string
	for _, p := range r.program.secretsInPaths() {
		if r.Params.Text(p.Name) == "" {
			continue
		}
		for i, secret := range PathSpellings(r.Params.Text(p.Name)) {
			name := fmt.Sprintf("\x00%s %d\x00", p.Name, i)
			forth, back = append(forth, secret, name), append(back, name, secret)
		}
	}
	return Concealer{strings.NewReplacer(forth...), strings.NewReplacer(back...)}
}

// Conceal returns a path without its secrets.
func (c Concealer) Conceal(path string) string { return strconv.Quote(c.conceal.Replace(path)) }

// Reveal undoes Conceal, whose result must have come through a checksum.
func (c Concealer) Reveal(concealed string) string {
	path, _ := strconv.Unquote(concealed)
	return c.reveal.Replace(path)
}

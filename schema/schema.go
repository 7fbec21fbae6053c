// Package schema holds the language in CUE: every key, default and doc comment,
// with one file for each step.
package schema

import "embed"

// Files holds the CUE files. Whatever their folder, they form one package.
//
//go:embed *.cue */*.cue
var Files embed.FS

package templates

import "embed"

// Starter holds, in its folder "starter", the project that sluice init writes.
//
//go:embed all:starter
var Starter embed.FS

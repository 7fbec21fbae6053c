package templates

import "embed"

// Kubernetes holds, in its folder "kubernetes", the text/templates of sluice deploy kubernetes.
//
//go:embed kubernetes
var Kubernetes embed.FS

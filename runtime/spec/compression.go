package spec

import (
	"path/filepath"
	"slices"
	"strings"
)

// CompressionExtensions holds the compressions of inputs, but for none, and the extension that stands for each.
var CompressionExtensions = map[string]string{"gzip": ".gz", "zstd": ".zst", "bzip2": ".bz2", "zip": ".zip"}

// WithoutCompression returns a name without the extension of a compression, if it has one.
func WithoutCompression(name string) string {
	if (Input{}).CompressionOf(name) == "none" {
		return name
	}
	return strings.TrimSuffix(name, filepath.Ext(name))
}

// CompressionOf returns the compression of one of a reader's files: the declared one, or else that of its extension.
func (in Input) CompressionOf(path string) string {
	if in.Compression != "" {
		return in.Compression
	}
	for name, extension := range CompressionExtensions {
		if strings.EqualFold(filepath.Ext(path), extension) {
			return name
		}
	}
	return "none"
}

// MayNeed reports whether a reader can meet a compression: it is declared, or a path has or leaves open its extension.
func (in Input) MayNeed(compression string) bool {
	return slices.ContainsFunc(in.Paths, func(path string) bool {
		extension := filepath.Ext(path)
		open := extension == "" && path != "-" || strings.ContainsAny(extension, "*?[]}"+Hole)
		return in.CompressionOf(path) == compression || open && in.Compression == ""
	})
}

// MayNeed is [Input.MayNeed] for a writer, which packs nothing as bzip2 or zip.
func (out Output) MayNeed(compression string) bool {
	return compression != "bzip2" && compression != "zip" && Input{Paths: []string{out.Path}}.MayNeed(compression)
}

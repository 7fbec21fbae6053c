package spec

import (
	"path/filepath"
	"strings"
)

// CompressionExtensions holds the compressions of inputs, but for none, and the extension that stands for each.
var CompressionExtensions = map[string]string{"gzip": ".gz", "zstd": ".zst", "bzip2": ".bz2", "zip": ".zip"}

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

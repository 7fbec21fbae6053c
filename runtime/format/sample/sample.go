// Package sample shows the files of a local path as a reader would find them, before their format is known.
package sample

import (
	"context"
	"errors"
	"io"
	"strings"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/inputs"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// File is a file on disk or in an archive.
type File struct {
	Path string
	Size int64
}

// Files returns those of a path, which is a template.
func Files(ctx context.Context, path string) (files []File, _ error) {
	run, _ := engine.Idle(ctx, nil, nil, engine.Config{}) // it has no parameter to refuse
	defer run.Finish()
	found, err := inputs.List(run, spec.Input{Paths: []string{path}})
	for _, f := range found {
		files = append(files, File{f.Path, f.Size})
	}
	return files, err
}

// Members returns the files of a zip archive that a glob matches. Both are templates.
func Members(ctx context.Context, path, glob string) (files []File, _ error) {
	run, _ := engine.Idle(ctx, nil, nil, engine.Config{}) // it has no parameter to refuse
	defer run.Finish()
	pieces, err := inputs.NewListing(run, spec.Input{Paths: []string{path}, Compression: "zip", Member: glob}).Pieces()
	for _, piece := range pieces {
		name, isMember := strings.CutPrefix(piece.Path, run.Params.Expand(path)+"/")
		if !isMember { // it stands for the archive's error
			_, err := piece.Open(ctx, nil)
			return nil, err
		}
		files = append(files, File{name, piece.Size})
	}
	return files, err
}

// Start returns the first bytes of an input's first file, unpacked. If they show that it needs a compression which
// it was not given, that is returned too.
func Start(ctx context.Context, input spec.Input) (start []byte, compression string, _ error) {
	file, err := inputs.FirstOf(input)
	if err != nil {
		return nil, "", err
	}
	stream, err := file.Open(ctx, nil)
	if err != nil {
		return nil, "", err
	}
	defer stream.Close()
	start, err = io.ReadAll(io.LimitReader(stream, 4<<10))
	if err != nil {
		return nil, "", inputs.Failure(file.Name(), err)
	}
	if packed, ok := errors.AsType[*inputs.PackedError](stream.Packed(file.Name(), start)); ok {
		compression = packed.Compression
	}
	return start, compression, nil
}

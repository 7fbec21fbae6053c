package outputs

import (
	"bufio"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/inputs"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/storage"
)

// fixedPath returns the path of the step's only file, if a preflight can know it.
func (s *Stager) fixedPath() (path string, known bool) {
	output := s.namer.output
	return s.namer.String(), len(output.Holes) == 0 && s.run.Known(output.Path) == nil
}

// preflight checks that the step's files could be staged. Of those that rows name, it checks the folder above them.
func (s *Stager) preflight() error {
	template := s.namer.output.Path
	if s.dataset != nil {
		return s.dataset.preflight()
	}
	s.run.Expect(engine.Product{File: s.run.Outline(template)})
	if path, known := s.fixedPath(); known {
		return s.checkFile(path)
	}
	start, _, _ := strings.Cut(s.run.Outline(template), "*")
	beforeHole, _, _ := strings.Cut(template, spec.Hole)
	if err := s.run.Known(beforeHole); err != nil && start == "" {
		return err
	}
	folder, _ := filepath.Split(start)
	switch {
	case !storage.Remote(start):
		return failure(s.run.Outline(template), storage.MayWriteIn(folder))
	case strings.Count(start, "/") < len("///"):
		return engine.Uncheckedf("%s, since only a run knows its bucket", s.run.Outline(template))
	}
	return s.checkBucket(storage.Clean(start + inputs.StagingPrefix + "preflight"))
}

func (d *Dataset) preflight() error {
	s, root := d.stager, d.options().Root
	s.run.Expect(engine.Product{File: s.run.Outline(root) + "/**"})
	if err := s.run.Known(root); err != nil {
		return err
	}
	problems := []error{d.refuseNeighbours(), d.checkOldFiles()}
	if storage.Remote(d.root) {
		return errors.Join(append(problems, s.checkBucket(d.root+inputs.RecordName))...)
	}
	return errors.Join(append(problems, failure(d.root, storage.MayWriteIn(d.root)))...)
}

func (s *Stager) checkFile(path string) error {
	claim := func(key string) error { return s.run.Publisher.Claim(s.step, s.destination(key)) }
	if path == Stdout {
		return claim(engine.StandardOutput)
	}
	if storage.Remote(path) {
		path = storage.Clean(path)
		if strings.HasSuffix(path, "/") {
			return folderError(path)
		}
		return errors.Join(claim(realPath(path)), s.checkBucket(path))
	}
	switch _, isDevice, err := inspect(path); {
	case err != nil:
		return err
	case isDevice:
		return engine.Uncheckedf("%s, which is a pipe or a device", path)
	}
	return errors.Join(claim(engine.ResolvedPath(path)), failure(path, storage.MayReplace(path)))
}

// checkBucket begins an upload and aborts it, which makes no object. S3 has no other way to ask.
func (s *Stager) checkBucket(path string) error {
	bucket, err := storage.From(s.run.Context)
	if err != nil {
		return failure(path, err)
	}
	upload, err := bucket.Stage(s.run.Context, path)
	if err != nil {
		return failure(path, err)
	}
	upload.Abort()
	if s.namer.output.Append && s.dataset == nil {
		return engine.Uncheckedf("whether the server of %s can guard an append, since only a write would tell", path)
	}
	return nil
}

// preflightAppend checks the start of the file that the step would add to.
func (s *Sink) preflightAppend() error {
	path, known := s.stager.fixedPath()
	if !known {
		return engine.Uncheckedf("the headers of the files %s, since only a run knows which it adds to",
			s.run.Outline(s.output.Path))
	}
	if err := inputs.AwaitsFile(s.run.Preflight, path, false); err != nil {
		return err
	}
	if storage.Remote(path) {
		bucket, err := storage.From(s.run.Context)
		if path = storage.Clean(path); err == nil {
			_, err = bucket.Stat(s.run.Context, path)
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
	} else if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || storage.NamesDescriptor(path) {
		return nil // the stager's check tells of it
	}
	stream, err := inputs.Open(s.run.Context, storage.Object{Path: path}, nil)
	if err != nil {
		return err
	}
	defer stream.Close()
	header := strings.TrimPrefix(s.format.Header, byteOrderMark)
	_, err = s.checkOld(path, bufio.NewReaderSize(stream, copyBuffer+4*len(header)), header)
	return err
}

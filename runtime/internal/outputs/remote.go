package outputs

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/sluice-etl/sluice/runtime/internal/inputs"
	"github.com/sluice-etl/sluice/runtime/storage"
)

// object is the state of a [File] in a bucket. It is staged as an upload that is not completed yet.
type object struct {
	bucket storage.Bucket
	// upload is nil while the content is gathered in a scratch file.
	upload storage.Staged
	// version is that of the object which is extended; empty if there is none.
	version string
}

// createRemote uploads a step's first file as its rows come. Any others wait on disk, since each upload holds whole
// parts in memory.
func (s *Stager) createRemote(f *File) error {
	if strings.HasSuffix(f.name, "/") {
		return folderError(f.name)
	}
	bucket, err := storage.From(s.run.Context)
	if err != nil {
		return failure(f.name, err)
	}
	if err := s.run.Publisher.Claim(s.step, s.destination(realPath(f.name))); err != nil {
		return err
	}
	if s.objects[f.name] {
		return failure(f.name, errSameFile)
	}
	if s.namer.output.Append {
		if err := s.checkConditions(bucket, f.name); err != nil {
			return err
		}
	}
	s.objects[f.name] = true
	return s.startObject(f, len(s.objects) == 1)
}

func (s *Stager) startObject(f *File, streams bool) error {
	bucket, err := storage.From(s.run.Context)
	if err != nil {
		return failure(f.name, err)
	}
	f.remote = &object{bucket: bucket}
	if !streams {
		return failure(f.name, s.scratch(f))
	}
	f.remote.upload, err = bucket.Stage(s.run.Context, f.name)
	return failure(f.name, err)
}

func (s *Stager) checkConditions(bucket storage.Bucket, path string) error {
	err := bucket.CheckConditions(s.run.Context, path)
	if errors.Is(err, storage.ErrUnguarded) {
		return fmt.Errorf("cannot append to %s: %w, so of two runs at once, one could lose its rows; "+
			"give each run a file of its own, with ${run.id} in the path, and remove append", path, err)
	}
	return failure(path, err)
}

// scratch stages a file in the temporary folder.
func (s *Stager) scratch(f *File) error {
	f.target, f.private = filepath.Join(s.run.TempDir, strconv.Itoa(len(s.files))), true
	if err := s.stage(f, scratchSuffix); err != nil {
		return fmt.Errorf("%w; give --temp-dir a folder that can be written", err)
	}
	return nil
}

// seal leaves all the content with the server, so that publishing is one short request.
func (f *File) seal() (err error) {
	if f.remote.upload == nil {
		if err := f.release(); err != nil {
			return err
		}
		f.remote.upload, err = f.remote.bucket.Stage(f.stager.run.Context, f.name)
		if err != nil {
			return err
		}
		gathered, err := os.Open(f.temp)
		if err != nil {
			return err
		}
		defer f.removeTemp()
		defer gathered.Close()
		if _, err := io.Copy(f.remote.upload, gathered); err != nil {
			return err
		}
	}
	return f.remote.upload.Seal()
}

func (f *File) complete() error {
	if !f.extends {
		return failure(f.name, f.remote.upload.Complete())
	}
	err := f.remote.upload.CompleteOver(f.remote.version)
	if errors.Is(err, storage.ErrChanged) && !errors.Is(err, storage.ErrUnsure) {
		return f.changedError()
	}
	return failure(f.name, err)
}

// extend notes that the file must replace only what is there now, and returns that, if anything.
func (f *File) extend() (old storage.Object, exists bool, err error) {
	f.extends = true
	if f.remote == nil {
		return storage.Object{Path: f.name}, f.replaced != nil, nil
	}
	found, err := f.remote.bucket.Stat(f.stager.run.Context, f.name)
	if errors.Is(err, fs.ErrNotExist) {
		return old, false, nil
	} else if err != nil {
		return old, false, inputs.Failure(f.name, err)
	}
	f.remote.version = found.Version
	return found, true, nil
}

// currentVersion returns that of the object at the file's path, or "" if there is none.
func (f *File) currentVersion() (string, error) {
	found, err := f.remote.bucket.Stat(f.stager.run.Context, f.name)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return found.Version, err
}

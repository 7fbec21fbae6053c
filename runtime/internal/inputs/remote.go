package inputs

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"strings"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/storage"
)

// findRemote is find in a bucket, where a folder is the keys that start with its name.
func findRemote(ctx context.Context, pattern string) ([]storage.Object, error) {
	bucket, err := storage.From(ctx)
	if err != nil {
		return nil, Failure(pattern, err)
	}
	const slashesBeforeKey = len("///")
	wild := strings.IndexAny(pattern, wildcards)
	switch {
	case wild >= 0 && strings.Count(pattern[:wild], "/") < slashesBeforeKey:
		return nil, engine.InputErrorf(pattern, 0, "a glob cannot choose the bucket; write s3://BUCKET/*")
	case wild >= 0:
		return searchBucket(ctx, bucket, pattern, pattern)
	case strings.HasSuffix(pattern, "/") || strings.Count(pattern, "/") < slashesBeforeKey:
		return searchBucket(ctx, bucket, pattern, strings.TrimSuffix(pattern, "/")+"/**")
	}

	object, err := bucket.Stat(ctx, pattern)
	// Some tools leave an empty object under the name of a folder.
	if errors.Is(err, fs.ErrNotExist) || err == nil && object.Size == 0 {
		files, err := searchBucket(ctx, bucket, pattern, pattern+"/**")
		if len(files) > 0 || err != nil && !errors.Is(err, storage.ErrDenied) {
			return files, err
		}
	}
	if err != nil {
		return nil, Failure(pattern, err)
	}
	return []storage.Object{object}, nil
}

// searchBucket returns the data under the glob that a path stands for.
func searchBucket(ctx context.Context, bucket storage.Bucket, pattern, glob string) ([]storage.Object, error) {
	prefix := glob[:strings.IndexAny(glob, wildcards)]
	listed, err := bucket.List(ctx, prefix)
	if err != nil {
		return nil, Failure(pattern, err)
	}
	s := search{pattern: pattern, root: prefix[:strings.LastIndexByte(prefix, '/')+1]}
	s.files, err = listing(listed).match(s.root, glob)
	if err != nil || len(s.files) == 1 && s.files[0].Path == glob {
		return s.files, err
	}
	s.contents = func(folder string) ([]string, error) {
		if strings.HasPrefix(folder, prefix) || !strings.HasPrefix(folder, bucketOf(prefix)) {
			return listing(listed).names(folder), nil
		}
		beside, err := bucket.List(ctx, folder)
		if errors.Is(err, storage.ErrDenied) { // a policy may allow no more than the glob needs
			err = nil
		}
		return listing(beside).names(folder), err
	}
	return s.data()
}

// bucketOf returns the start of a path, up to its key.
func bucketOf(path string) string {
	const scheme = len("s3://")
	return path[:scheme+strings.IndexByte(path[scheme:], '/')+1]
}

// openRemote reads the version of an object that was listed, or else the one that is there now.
func (s *Stream) openRemote(ctx context.Context, file storage.Object) error {
	bucket, err := storage.From(ctx)
	if err != nil {
		return err
	}
	object := file
	if file.Version == "" || file.Size == 0 {
		if object, err = bucket.Stat(ctx, file.Path); err != nil {
			return err
		}
		if differs(file, object) {
			return storage.ErrChanged
		}
	}
	w := newWindow(ctx, object.Size, func(ctx context.Context, data []byte, offset int64) error {
		return bucket.ReadVersion(ctx, object, data, offset)
	})
	// Every format starts with the first bytes, and fetching them shows whether the version is still there.
	if _, err := w.ReadAt(make([]byte, min(object.Size, 1)), 0); err != nil {
		w.close()
		return err
	}
	s.window, s.raw.from, s.closers = w, io.NewSectionReader(w, 0, object.Size), []func(){w.close}
	if s.compression == Plain && object.Size > 0 {
		s.Regular, s.Size = w, object.Size
	}
	return nil
}

// Blame returns the fault of the store that kept bytes from a decoder, in place of what the decoder made of that.
func (s *Stream) Blame(name string, err error) error {
	if err == nil || s.window == nil {
		return err
	}
	if fault := s.window.fault(); fault != nil {
		return Failure(name, fault)
	}
	return err
}

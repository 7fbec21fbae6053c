package inputs

import (
	"context"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/storage"
)

// findRemote is Find in a bucket.
func findRemote(ctx context.Context, pattern string) ([]File, error) {
	bucket, err := storage.From(ctx)
	if err != nil {
		return nil, Failure(pattern, err)
	}
	wild := strings.IndexAny(pattern, "*?[")
	switch {
	case wild >= 0 && strings.Count(pattern[:wild], "/") < len("///"):
		return nil, engine.InputErrorf(pattern, 0, "a glob cannot choose the bucket; write s3://BUCKET/*")
	case strings.HasSuffix(pattern, "/"):
		return nil, engine.InputErrorf(pattern, 0, "this is a folder; to read the files in it, write %s*", pattern)
	case wild < 0:
		object, err := bucket.Stat(ctx, pattern)
		if err != nil {
			return nil, Failure(pattern, err)
		}
		return []File{File(object)}, nil
	}
	objects, err := bucket.List(ctx, pattern[:wild])
	if err != nil {
		return nil, Failure(pattern, err)
	}
	return matching(objects, pattern, strings.LastIndexByte(pattern[:wild], '/')+1)
}

// matching picks from objects whose paths share their first bytes with a pattern, by the rules of a local glob.
func matching(objects []storage.Object, pattern string, shared int) (files []File, err error) {
	if i := slices.IndexFunc(objects, func(o storage.Object) bool { return o.Path == pattern }); i >= 0 {
		return []File{File(objects[i])}, nil
	}
	parts := strings.Split(pattern[shared:], "/")
	if parts[len(parts)-1] == "**" {
		parts = append(parts, "*")
	}
	for _, object := range objects {
		if matchParts(parts, strings.Split(object.Path[shared:], "/")) {
			files = append(files, File(object))
		}
	}
	for _, part := range parts {
		if _, err := path.Match(part, ""); err != nil && files == nil {
			return nil, engine.InputErrorf(pattern, 0, "this is neither a file nor a valid glob; write [[] for a plain [")
		}
	}
	return files, nil
}

func matchParts(parts, names []string) bool {
	if len(parts) == 0 || len(names) == 0 {
		return len(parts) == len(names)
	}
	part, name := parts[0], names[0]
	seen := !strings.HasPrefix(name, ".") || strings.HasPrefix(part, ".")
	if part == "**" {
		return matchParts(parts[1:], names) || seen && matchParts(parts, names[1:])
	}
	matched, _ := path.Match(part, name) // a bad pattern matches nothing
	return (part == name || seen && matched) && matchParts(parts[1:], names[1:])
}

// openRemote reads the version of an object that was listed, or else the one that is there now.
func (s *Stream) openRemote(ctx context.Context, file File) error {
	bucket, err := storage.From(ctx)
	if err != nil {
		return err
	}
	object := storage.Object(file)
	if file.Version == "" || file.Size == 0 {
		if object, err = bucket.Stat(ctx, file.Path); err != nil {
			return err
		}
		if file.differs(File(object)) {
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

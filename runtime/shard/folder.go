package shard

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/runtime/storage"
)

// partSuffix ends the name of a file that is still being written.
const partSuffix = ".part"

// folder is the [storage.Store] of a work folder on a volume. It lists only whole folders, and knows no versions.
type folder struct{}

func (folder) Stat(_ context.Context, path string) (storage.Object, error) {
	info, err := os.Stat(path)
	if err != nil {
		return storage.Object{}, err
	}
	return storage.Object{Path: path, Size: info.Size()}, nil
}

func (folder) List(_ context.Context, prefix string) (objects []storage.Object, err error) {
	err = filepath.WalkDir(prefix, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			objects = append(objects, storage.Object{Path: path})
		}
		return err
	})
	slices.SortFunc(objects, func(a, b storage.Object) int { return strings.Compare(a.Path, b.Path) })
	return objects, err
}

func (folder) Read(ctx context.Context, path string, data []byte, offset int64) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	_, err = file.ReadAt(data, offset)
	return errors.Join(err, file.Close(), ctx.Err())
}

func (folder) Create(_ context.Context, path string) (storage.Upload, error) {
	file, err := createPart(path)
	if err != nil {
		return nil, err
	}
	return upload{file, path}, nil
}

// PutIfAbsent links a finished file into place, which fails if the name is taken, on NFS too.
func (folder) PutIfAbsent(_ context.Context, path string, data []byte) error {
	file, err := createPart(path + "." + rand.Text())
	if err != nil {
		return err
	}
	defer upload{File: file}.Abort()
	if _, err := file.Write(data); err != nil {
		return err
	}
	if err := errors.Join(file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := os.Link(file.Name(), path); err != nil {
		return err
	}
	storage.SyncFolder(filepath.Dir(path))
	return nil
}

func (folder) Remove(_ context.Context, path string) error { return os.Remove(path) }

func createPart(path string) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	return os.OpenFile(path+partSuffix, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
}

type upload struct {
	*os.File
	path string
}

func (u upload) Complete() error {
	if err := errors.Join(u.Sync(), u.Close()); err != nil {
		return err
	}
	return os.Rename(u.Name(), u.path)
}

func (u upload) Abort() { _, _ = u.Close(), os.Remove(u.Name()) }

package state

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/storage"
)

// A bucket has no lock that ends with its process, so a run holds a lease and renews it. Should a run outlive its
// lease, its state is still refused: each write replaces only the version that was read.
var leaseTime = 30 * time.Second

const renewalsPerLease = 6

type inBucket struct {
	run          *engine.Run
	folder, stem string
	checked      bool
	last         []byte
}

func (s *inBucket) Bind(k *Keeper)  { s.stem = s.folder + fileName(k.name) }
func (s *inBucket) String() string  { return s.stem + stateSuffix }
func (s *inBucket) Address() string { return s.String() }

// read returns nil and "" if there is no such object.
func (s *inBucket) read(ctx context.Context, path string) (data []byte, version string, err error) {
	bucket, err := storage.From(ctx)
	for err == nil {
		var object storage.Object
		if object, err = bucket.Stat(ctx, path); errors.Is(err, fs.ErrNotExist) {
			return nil, "", nil
		} else if err != nil {
			break
		}
		data = make([]byte, object.Size)
		err = bucket.ReadVersion(ctx, object, data, 0)
		if !errors.Is(err, storage.ErrChanged) && !errors.Is(err, fs.ErrNotExist) {
			return data, object.Version, err
		}
		err = nil
	}
	return nil, "", err
}

// swap replaces an object if its contents allow that. If not, the error wraps [storage.ErrChanged].
func (s *inBucket) swap(ctx context.Context, path string, data []byte, allows func(old []byte) bool) error {
	old, version, err := s.read(ctx, path)
	if err != nil {
		return err
	}
	if !allows(old) {
		return storage.ErrChanged
	}
	bucket, _ := storage.From(ctx) // read has found it
	return bucket.PutOver(ctx, path, data, version)
}

func (s *inBucket) Peek() ([]byte, error) {
	data, _, err := s.read(s.run.Context, s.String())
	return data, err
}

func (s *inBucket) Beside(name string) Store {
	return &inBucket{run: s.run, folder: s.folder, stem: s.folder + fileName(name)}
}

func (s *inBucket) Others(visit func(name string, data []byte) error) error {
	bucket, err := storage.From(s.run.Context)
	if err != nil {
		return err
	}
	objects, err := bucket.List(s.run.Context, s.folder)
	if err != nil {
		return err
	}
	var files []string
	for _, object := range objects {
		files = append(files, strings.TrimPrefix(object.Path, s.folder))
	}
	return visitOthers(s, files, visit)
}

// Preflight begins an upload and aborts it, which makes no object.
func (s *inBucket) Preflight() error {
	bucket, err := storage.From(s.run.Context)
	if err != nil {
		return err
	}
	upload, err := bucket.Stage(s.run.Context, s.String())
	if err == nil {
		upload.Abort()
	}
	return err
}

func (s *inBucket) Load() (_ []byte, err error) {
	s.last, err = s.Peek()
	return s.last, err
}

// Save ignores an interruption: once it has begun, it is better to learn how it went.
func (s *inBucket) Save(data []byte) error {
	ctx := context.WithoutCancel(s.run.Context)
	err := s.swap(ctx, s.String(), data, func(old []byte) bool { return bytes.Equal(old, s.last) })
	if errors.Is(err, storage.ErrChanged) {
		return ErrOvertaken
	}
	if err == nil {
		s.last = data
	}
	return err
}

func (*inBucket) Join([]byte) (bool, error) { return false, nil }

// A lease is its holder's name, a space, and the time at which it ends.
func (s *inBucket) Lock() (release func(), err error) {
	bucket, err := storage.From(s.run.Context)
	if err == nil && !s.checked {
		err, s.checked = bucket.CheckConditions(s.run.Context, s.String()), true
	}
	if errors.Is(err, storage.ErrUnguarded) {
		return nil, fmt.Errorf("%w, so two runs at once could both load the same rows; "+
			"keep the state on a volume, in a database, or in a bucket on another server", err)
	} else if err != nil {
		return nil, err
	}

	path, holder := s.stem+lockSuffix, []byte(rand.Text()+" ")
	lease := func() []byte {
		return time.Now().Add(leaseTime).UTC().AppendFormat(bytes.Clone(holder), time.RFC3339Nano)
	}
	isOwn := func(old []byte) bool { return bytes.HasPrefix(old, holder) }
	if err := s.swap(s.run.Context, path, lease(), hasEnded); errors.Is(err, storage.ErrChanged) {
		return nil, ErrLocked
	} else if err != nil {
		return nil, err
	}

	ctx, stop := context.WithCancel(context.WithoutCancel(s.run.Context))
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(leaseTime / renewalsPerLease):
				_ = s.swap(ctx, path, lease(), isOwn) // the next try may do better
			}
		}
	}()
	return func() {
		stop()
		<-stopped
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), leaseTime/renewalsPerLease)
		defer cancel()
		if old, _, _ := s.read(ctx, path); isOwn(old) {
			_ = bucket.Remove(ctx, path) // if not, it ends by itself
		}
	}, nil
}

func hasEnded(lease []byte) bool {
	_, end, _ := bytes.Cut(lease, []byte(" "))
	at, err := time.Parse(time.RFC3339Nano, string(bytes.TrimSpace(end)))
	return err != nil || time.Now().After(at)
}

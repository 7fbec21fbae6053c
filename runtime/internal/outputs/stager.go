package outputs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/storage"
)

// Stdout is the path that stands for standard output.
const Stdout = "-"

var errSameFile = errors.New("other values of the path's fields lead to the same file")

// Stager creates the files of one step, and removes those that the run does not publish.
// One goroutine uses it at a time.
type Stager struct {
	run   *engine.Run
	step  int
	all   *writers
	namer *Namer

	files   []*File
	stale   []*staleFile
	folders map[string]*folder
	leases  leases
	// objects holds the paths of the files that go to a bucket.
	objects map[string]bool
	// dataset, if set, takes over each file once it is finished.
	dataset *Dataset
}

// writers is what the stagers of a run share. They use it only as the run starts and as it publishes.
type writers struct {
	stagers []*Stager
	// locked holds the folders whose lock the run has.
	locked map[string]bool
	// taken holds the real paths of the files that the run writes or removes.
	taken map[string]bool
	// published holds the local files that have been renamed into place.
	published map[stamp][]*File
}

// NewStager returns a step's stager. It touches nothing.
func NewStager(run *engine.Run, step int, output spec.Output) *Stager {
	s := &Stager{
		run: run, step: step, all: engine.Shared[writers](run), namer: NewNamer(run, step, output),
		folders: map[string]*folder{}, objects: map[string]bool{},
	}
	if s.all.stagers == nil {
		s.all.published = map[stamp][]*File{}
	}
	s.all.stagers = append(s.all.stagers, s)
	if output.Append && output.Dataset == nil { // parts have the same names in every attempt
		run.Publisher.Unrepeatable()
	}
	if output.DeleteStale {
		s.checkStalePath()
	}
	run.Cleanup(s.cleanUp)
	run.OnPreflight(step, s.preflight)
	return s
}

// Namer returns what names the step's files.
func (s *Stager) Namer() *Namer { return s.namer }

// Finish must be called once the step's files are finished, even if it has none.
func (s *Stager) Finish() {
	if s.dataset != nil {
		s.dataset.finish()
	} else {
		s.run.Publisher.BeforePublishing(s.step, s.prepare)
	}
}

// Start starts the file that has a key.
func (s *Stager) Start(key []byte) (*File, error) {
	if s.dataset != nil {
		return s.dataset.Create(key)
	}
	return s.Create(s.namer.Path(key))
}

func (s *Stager) prepare() (release func(), err error) {
	release = func() {}
	// Publishing checks this again, but by then a table may be committed.
	for _, f := range s.files {
		if s.namer.output.KeepOld && f.finished && f.direct == nil {
			if err := f.spareOld(); err != nil {
				return release, err
			}
		}
		if !f.extends || f.needless {
			continue
		}
		if err := f.checkUnchanged(); err != nil {
			return release, err
		}
	}
	if output := s.namer.output; !output.DeleteStale && !output.RefuseStale || s.namer.spansBuckets() {
		return release, nil
	}
	own := s.namer.pattern(false)
	if !storage.Remote(own.root) {
		// Two runs that publish at once must not each remove what the other has written.
		release, err = lockFolder(s.run, own.realRoot)
		if err != nil {
			return release, err
		}
	}
	s.all.noteTargets()
	return release, s.stageStale(own)
}

func (w *writers) noteTargets() {
	if w.taken != nil {
		return
	}
	w.taken = map[string]bool{}
	for _, s := range w.stagers {
		for _, f := range s.files {
			if f.remote != nil {
				w.taken[realPath(f.name)] = true
			} else {
				w.taken[f.target] = true
			}
		}
	}
}

func (s *Stager) cleanUp() {
	for _, f := range s.files {
		f.discard()
	}
	for _, f := range s.stale {
		if f.backup != "" {
			_ = os.Remove(f.backup)
		}
	}
	s.leases.end()
	for _, f := range s.stale {
		f.removeEmptyFolders()
	}
}

// Create starts the file that will replace the one at a path, and any folders that are missing.
// Standard output, devices and pipes are written as the rows come.
func (s *Stager) Create(path string) (*File, error) {
	f := &File{stager: s, name: storage.Clean(path)}
	s.files = append(s.files, f)
	if path == Stdout {
		f.name, f.direct = engine.StandardOutput, s.run.Stdout
		s.run.Publisher.Bypass(s.step)
		return f, s.run.Publisher.Claim(s.step, s.destination(f.name))
	}
	if storage.Remote(path) {
		return f, s.createRemote(f)
	}
	info, isDevice, err := inspect(path)
	if err != nil {
		return nil, err
	}
	if isDevice {
		f.handle, err = openDevice(s.run.Context, path)
		f.direct = f.handle
		s.run.Publisher.Bypass(s.step)
		return f, failure(path, err)
	}
	f.replaced = info
	f.target, err = resolve(path)
	if err != nil {
		return nil, failure(path, err)
	}
	if err := s.run.Publisher.Claim(s.step, s.destination(f.target)); err != nil {
		return nil, err
	}
	return f, failure(path, s.stage(f, newSuffix))
}

// inspect returns what is at the local path of an output, if anything is.
func inspect(path string) (info fs.FileInfo, isDevice bool, err error) {
	info, err = os.Stat(path)
	switch {
	case path == "":
		return nil, false, errors.New("the path of the output is empty")
	case err == nil && info.IsDir() || os.IsPathSeparator(path[len(path)-1]):
		return nil, false, folderError(path)
	case errors.Is(err, fs.ErrNotExist):
		return nil, false, nil
	}
	return info, err == nil && (!info.Mode().IsRegular() || storage.NamesDescriptor(path)), failure(path, err)
}

func folderError(path string) error {
	return fmt.Errorf("cannot write %s: it is a folder; add a file name", path)
}

// destination takes the real path of one of the step's files.
func (s *Stager) destination(path string) engine.Destination {
	return engine.Destination{Key: path, Name: path, Pattern: s.namer.String()}
}

// spool starts a scratch file beside an output.
func (s *Stager) spool(beside *File) (*File, error) {
	f := &File{stager: s, name: beside.name, target: beside.target, replaced: beside.replaced}
	s.files = append(s.files, f)
	if beside.remote != nil {
		return f, failure(f.name, s.scratch(f))
	}
	if s.dataset != nil {
		return f, failure(f.name, f.openStaged(beside.temp+scratchSuffix))
	}
	err := s.stage(f, scratchSuffix)
	if err == nil {
		f.folder.pending--
	}
	return f, failure(f.name, err)
}

func (s *Stager) stage(f *File, suffix string) (err error) {
	path, name := filepath.Split(f.target)
	f.folder, err = s.useFolder(path)
	if err != nil {
		return err
	}
	if err = f.openStaged(f.folder.stagingPath(name, suffix)); err == nil {
		f.folder.pending++
	}
	return err
}

func (f *File) openStaged(temp string) (err error) {
	mode := fs.FileMode(0o666)
	if f.replaced != nil || f.private {
		mode = 0o600 // a replacement gets the old file's mode when it is finished
	}
	f.handle, err = os.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if errors.Is(err, fs.ErrExist) {
		return errSameFile
	}
	if err == nil {
		f.temp = temp
	}
	return err
}

// openDevice gives up when the context ends, because opening a pipe waits for its reader.
func openDevice(ctx context.Context, path string) (*os.File, error) {
	var (
		device *os.File
		err    error
	)
	opened := make(chan struct{})
	go func() {
		device, err = os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
		close(opened)
	}()
	select {
	case <-opened:
		return device, err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// resolve follows symbolic links, even to a file that does not exist yet, and creates the folder that they lead to.
func resolve(path string) (string, error) {
	const maxLinks = 40
	for range maxLinks {
		folder, name := filepath.Split(path)
		if err := os.MkdirAll(folder+".", 0o777); err != nil {
			return "", err
		}
		folder, err := realFolder(folder + ".")
		if err != nil {
			return "", err
		}
		path = filepath.Join(folder, name)
		link, err := os.Readlink(path)
		if errors.Is(err, syscall.ENAMETOOLONG) { // the rename would find that out too late
			return "", err
		}
		if err != nil {
			return path, nil //nolint:nilerr // it is not a link
		}
		path = link
		if !filepath.IsAbs(link) {
			path = folder + string(filepath.Separator) + link
		}
	}
	return "", errors.New("too many symbolic links")
}

func realFolder(path string) (string, error) {
	path, err := filepath.EvalSymlinks(path)
	if err != nil || filepath.IsAbs(path) {
		return path, err
	}
	if !filepath.IsLocal(path) && !strings.HasPrefix(path, "..") {
		return filepath.Abs(path)
	}
	// The working directory may be known by a name that holds links too.
	here, err := os.Getwd()
	if err == nil {
		here, err = filepath.EvalSymlinks(here)
	}
	return filepath.Join(here, path), err
}

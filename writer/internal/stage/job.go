package stage

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/internal/storage/store"
)

// Job is the work for one request, or one scope within that. It is safe for concurrent use.
type Job struct {
	*shared
	// dir holds the temporary files, which tempFiles counts. It is made when the first is asked for.
	dir       string
	makeDir   func() error
	tempFiles atomic.Int64
}

// shared is what a request's job has in common with its scopes.
type shared struct {
	*Workshop
	// top is the job for the whole request.
	top *Job
	// data is the workshop's, but can also read the objects that the job has stored and not yet committed.
	data catalog.Data
	noticeboard
	spill   spill
	surveys surveys
	// lastFooter is the size of the footer that Pin saw last.
	lastFooter atomic.Int64

	mu      sync.Mutex
	written map[string]Written
	// registered holds the foreign objects that the job brings in, and whether gc may delete each.
	registered map[string]bool
	progress   Progress
}

// Written is an object that a job has put in the store.
type Written struct {
	Size      int64
	Checksums []uint32
	Fine      catalog.FineChecksums
}

// NewJob starts a job. It touches the disk only when it needs to.
func (w *Workshop) NewJob() *Job {
	s := &shared{Workshop: w, written: map[string]Written{}, registered: map[string]bool{}}
	s.data = w.Data.WithPending(func(object string) ([]uint32, bool) {
		written, ok := s.Written(object)
		return written.Checksums, ok
	})
	s.top = s.newScope()
	s.spill.newPath = s.top.TempPath
	return s.top
}

func (s *shared) newScope() *Job {
	j := &Job{shared: s, dir: s.Scratch.Name()}
	j.makeDir = sync.OnceValue(func() error { return os.Mkdir(j.dir, 0o700) })
	return j
}

// Close deletes the job's temporary files.
func (j *Job) Close() {
	if j == j.top {
		j.spill.close()
	}
	if j.tempFiles.Load() > 0 {
		_ = os.RemoveAll(j.dir) // the writer's whole folder goes when it stops
	}
}

// TempPath returns an unused path that lasts as long as the job.
func (j *Job) TempPath() (string, error) {
	number := j.tempFiles.Add(1)
	if err := j.makeDir(); err != nil {
		return "", err
	}
	return filepath.Join(j.dir, strconv.FormatInt(number, 10)), nil
}

// writeTemp makes a temporary file, and returns its path.
func (j *Job) writeTemp(fill func(*os.File) error) (string, error) {
	path, err := j.TempPath()
	if err != nil {
		return "", err
	}
	if err := writeFile(path, fill); err != nil {
		return "", err
	}
	return path, nil
}

func writeFile(path string, fill func(*os.File) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}

	if err := fill(file); err != nil {
		file.Close()
		return err
	}
	return file.Close()
}

// Written returns an object that the job has put in the store.
func (s *shared) Written(object string) (Written, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()

	written, ok := s.written[object]
	return written, ok
}

func (s *shared) noteWritten(object string, written Written) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.written[object] = written
}

// ErrNoETag means that an object cannot be registered.
var ErrNoETag = errors.New("the store gives it no ETag, so a change to it could not be noticed")

// Register brings in an object that rlfs did not write, and pins it by its present size and version. It returns
// that as a file, of which only the size is known. The name is what a catalog calls the object.
func (s *shared) Register(ctx context.Context, name string, gcMayDelete bool) (*File, error) {
	objects, key, err := s.Data.Places.Find(name)
	if err != nil {
		return nil, err
	}
	info, err := objects.Stat(ctx, key)
	if err != nil {
		return nil, err
	}
	return s.register(name, info, gcMayDelete)
}

func (s *shared) register(name string, info store.Info, gcMayDelete bool) (*File, error) {
	if info.Version == "" {
		return nil, fmt.Errorf("%s: %w", name, ErrNoETag)
	}

	s.mu.Lock()
	defer s.mu.Unlock()

	s.registered[name] = gcMayDelete
	object := &records.ObjectUse{Name: name, Size: info.Size, Version: info.Version}
	return &File{Size: info.Size, fragments: []fragment{{object: object, length: info.Size}}}, nil
}

// Registration reports whether the job has registered an object, and if so whether gc may delete it.
func (s *shared) Registration(object string) (gcMayDelete, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()

	gcMayDelete, ok = s.registered[object]
	return gcMayDelete, ok
}

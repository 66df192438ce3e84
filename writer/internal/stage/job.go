// Package stage does the writer's work on Parquet: it checks, edits, splits and merges files, and
// puts them in the store. Nothing here is visible until a commit names it.
package stage

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/platform/scratch"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/internal/storage/store"
)

// Workshop is what all of a writer's jobs share.
type Workshop struct {
	Engine  *engine.Engine
	Planner engine.Planner
	Data    catalog.Data
	Scratch *scratch.Dir
	// NewObject returns an unused key, with the given ending, for an object under the root.
	NewObject func(extension string) string
	// TrustPages spares uploads the reading of their values. A simulation, whose files are sound, sets it.
	TrustPages bool

	writing chan struct{}
}

const (
	// Jobs work on this many files at once, since most of that is waiting for the store.
	parallelFiles = 16
	// Only this many of them write at once, so that they fit in the engine's memory together.
	parallelWrites = 2
)

// NewWorkshop returns a workshop whose engine may use the given memory.
func NewWorkshop(data catalog.Data, dir *scratch.Dir, memory int64, newObject func(string) string) *Workshop {
	// Without its statistics, DuckDB reads every value rather than trust a footer, and writes every column as optional.
	options := engine.Options{
		Dirs:              []string{dir.Path},
		Memory:            memory,
		MemorySetting:     "‹memory› on the command that is the writer",
		RetryAlone:        true,
		WithoutOptimizers: []string{"statistics_propagation"},
	}
	return &Workshop{engine.New(options), engine.NewPlanner(dir.Path), data, dir, newObject, false, make(chan struct{}, parallelWrites)}
}

// Close stops the engines.
func (w *Workshop) Close() {
	w.Engine.Close()
	w.Planner.Close()
}

// Job is the work for one request, or one step of that. It is safe for concurrent use.
type Job struct {
	*shared
	dir     string
	makeDir func() error
	names   atomic.Int64
}

type shared struct {
	*Workshop
	top  *Job
	data catalog.Data
	noticeboard

	mu      sync.Mutex
	written map[string]Written
	// registered holds the foreign objects that the job brings in, and whether gc may delete each.
	registered map[string]bool
	progress   Progress
	// spill holds small pieces, end to end, until they are packed.
	spill     *os.File
	spillSize int64
}

// Written is an object that a job has put in the store.
type Written struct {
	Size      int64
	Checksums []uint32
}

// Progress is how far a job has come with its current step.
type Progress struct {
	Step        string
	Done, Total int64
}

// NewJob starts a job. It touches the disk only when it needs to.
func (w *Workshop) NewJob() *Job {
	s := &shared{Workshop: w, data: w.Data, written: map[string]Written{}, registered: map[string]bool{}}
	s.data.Checksums = func(ctx context.Context, object string, first, count int64) ([]uint32, error) {
		if written, ok := s.Written(object); ok {
			return written.Checksums[first : first+count], nil
		}
		return w.Data.Checksums(ctx, object, first, count)
	}
	s.top = s.newStep()
	return s.top
}

func (s *shared) newStep() *Job {
	j := &Job{shared: s, dir: s.Scratch.Name()}
	j.makeDir = sync.OnceValue(func() error { return os.Mkdir(j.dir, 0o700) })
	return j
}

// Close deletes the job's temporary files.
func (j *Job) Close() {
	if j == j.top && j.spill != nil {
		j.spill.Close()
	}
	if j.names.Load() > 0 {
		_ = os.RemoveAll(j.dir) // the writer's whole folder goes when it stops
	}
}

// TempPath returns an unused path that lasts as long as the job.
func (j *Job) TempPath() (string, error) {
	return filepath.Join(j.dir, strconv.FormatInt(j.names.Add(1), 10)), j.makeDir()
}

// writeTemp makes a temporary file.
func (j *Job) writeTemp(fill func(*os.File) error) (string, error) {
	path, err := j.TempPath()
	if err != nil {
		return "", err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return "", err
	}
	if err := fill(file); err != nil {
		file.Close()
		return "", err
	}
	return path, file.Close()
}

// keep appends bytes to the spill file.
func (s *shared) keep(length int64, write func(out io.WriterAt, at int64) error) (p part, err error) {
	s.mu.Lock()
	if s.spill == nil {
		if p.path, err = s.top.TempPath(); err == nil {
			s.spill, err = os.Create(p.path)
		}
	}
	p.offset, p.length = s.spillSize, length
	s.spillSize += length
	spill := s.spill
	s.mu.Unlock()
	if err != nil {
		return p, err
	}
	p.path = spill.Name()
	return p, write(spill, p.offset)
}

// Written returns an object that the job has put in the store.
func (s *shared) Written(object string) (Written, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	written, ok := s.written[object]
	return written, ok
}

// Register returns a whole object that rlfs did not write as a file, of which nothing is known yet.
func (s *shared) Register(name string, info store.Info, gcMayDelete bool) *File {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.registered[name] = gcMayDelete
	return &File{Size: info.Size, parts: []part{{object: &records.ObjectUse{Name: name, Size: info.Size, Version: info.Version}, length: info.Size}}}
}

// Registration reports whether the job has registered an object, and if so whether gc may delete it.
func (s *shared) Registration(object string) (gcMayDelete, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	gcMayDelete, ok = s.registered[object]
	return gcMayDelete, ok
}

// Progress returns how far the job has come.
func (s *shared) Progress() Progress {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.progress
}

// Begin starts counting a step's progress.
func (s *shared) Begin(step string, total int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.progress = Progress{Step: step, Total: total}
}

// Advance adds to the current step's progress.
func (s *shared) Advance(done int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.progress.Done = min(s.progress.Done+done, s.progress.Total)
}

// Each runs work for each of count items, several at once, as a step whose progress is shown.
func (j *Job) Each(ctx context.Context, step string, count int, work func(ctx context.Context, i int) error) error {
	j.Begin(step, int64(count))
	return j.Continue(ctx, count, work)
}

// Continue is Each for more items of the current step.
func (j *Job) Continue(ctx context.Context, count int, work func(ctx context.Context, i int) error) error {
	return Parallel(ctx, parallelFiles, count, func(ctx context.Context, i int) error {
		defer j.Advance(1)
		return work(ctx, i)
	})
}

// Parallel runs work for each of count items, up to limit at once, and stops at the first error.
func Parallel(ctx context.Context, limit, count int, work func(ctx context.Context, i int) error) error {
	if count == 1 {
		return work(ctx, 0)
	}
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(limit)
	for i := 0; i < count && groupCtx.Err() == nil; i++ {
		group.Go(func() error { return work(groupCtx, i) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return context.Cause(ctx)
}

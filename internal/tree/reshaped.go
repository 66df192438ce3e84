package tree

import (
	"context"
	"fmt"
	"runtime"
	"time"

	"github.com/rlfs/rlfs/internal/engine/reshape"
	"github.com/rlfs/rlfs/internal/job/reshaped"
	"github.com/rlfs/rlfs/internal/platform/memo"
	"github.com/rlfs/rlfs/internal/vfs"
	"github.com/rlfs/rlfs/snapshots"
)

// reshaper makes the files of @changes that are stored with other columns, and keeps those last used.
// One that it has let go is made again when it is next read, with the same bytes.
type reshaper struct {
	worker *reshape.Reshaper
	// cleanup closes the worker of a tree that nobody closes, as is the case with an fs.FS.
	cleanup runtime.Cleanup
	made    *memo.Cache[reshapedKey, *reshape.File]
	budget  int64
	timeout time.Duration
}

type reshapedKey struct {
	provider reshapedProvider
	number   uint64
}

func newReshaper(options snapshots.Options) *reshaper {
	budget := options.Memory / 16
	r := &reshaper{
		worker:  reshape.New(options.Memory / 2),
		made:    memo.New[reshapedKey, *reshape.File](budget),
		budget:  budget,
		timeout: options.Timeout,
	}
	r.cleanup = runtime.AddCleanup(r, (*reshape.Reshaper).Close, r.worker)
	return r
}

func (r *reshaper) close() {
	r.cleanup.Stop()
	r.worker.Close()
	runtime.KeepAlive(r) // Stop works only on what is still reachable
}

// cost is a file's share of the budget. Disk is cheaper than memory. No file takes so much that
// readers side by side would push each other's files out between two reads.
func (r *reshaper) cost(file *reshape.File) int64 {
	const diskPerMemory, fewestFiles = 32, 16
	memory, disk := file.Footprint()
	return min(memory+disk/diskPerMemory, r.budget/fewestFiles)
}

// reshapedProvider is the vfs.Provider of a table's files with other columns than they are stored with.
// Its files are vfs.Derived, so it bounds each of its own waits for the store.
type reshapedProvider struct {
	reshaper  *reshaper
	stored    storedProvider
	reshaping snapshots.Reshaping
}

func (s reshapedProvider) Check(ctx context.Context, number uint64) error {
	ctx, cancel := context.WithTimeout(ctx, s.reshaper.timeout)
	defer cancel()
	return s.stored.Check(ctx, number)
}

func (s reshapedProvider) Stat(ctx context.Context, number uint64) (vfs.Data, error) {
	file, err := s.file(ctx, number)
	if err != nil {
		return vfs.Data{}, err
	}

	ctx, cancel := context.WithTimeout(ctx, s.reshaper.timeout)
	defer cancel()
	data, err := s.stored.Stat(ctx, number)
	if err != nil {
		return vfs.Data{}, err
	}
	data.Provider = s
	data.Size = file.Size()
	return data, nil
}

func (s reshapedProvider) Read(ctx context.Context, number uint64, offset, length int64) ([][]byte, error) {
	if err := s.Check(ctx, number); err != nil { // what gc has deleted must not be served from memory
		return nil, err
	}
	file, err := s.file(ctx, number)
	if err != nil {
		return nil, err
	}

	ctx, cancel := context.WithTimeout(ctx, s.reshaper.timeout)
	defer cancel()
	return file.Read(ctx, offset, length)
}

func (s reshapedProvider) file(ctx context.Context, number uint64) (*reshape.File, error) {
	return s.reshaper.made.Load(ctx, reshapedKey{provider: s, number: number}, func() (*reshape.File, int64, error) {
		file, err := s.make(ctx, number)
		if err != nil {
			return nil, 0, fmt.Errorf("the changes cannot be given in the columns at the range's end: %w", err)
		}
		return file, s.reshaper.cost(file), nil
	})
}

func (s reshapedProvider) make(ctx context.Context, number uint64) (*reshape.File, error) {
	job, err := s.job(ctx, number)
	if err != nil {
		return nil, err
	}
	return s.reshaper.worker.Reshape(ctx, job)
}

func (s reshapedProvider) job(ctx context.Context, number uint64) (reshape.Job, error) {
	ctx, cancel := context.WithTimeout(ctx, s.reshaper.timeout)
	defer cancel()
	return reshaped.Job(ctx, s.stored.TableData, number, s.reshaping)
}

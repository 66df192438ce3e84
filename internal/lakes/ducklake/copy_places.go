package ducklake

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/storage/store"
)

// localDatabase is the path of a database on this machine.
type localDatabase string

// path follows a link to the file, since the logs lie beside the file itself.
func (d localDatabase) path(suffix string) string {
	resolved, err := filepath.EvalSymlinks(string(d))
	if err != nil {
		return string(d) + suffix
	}
	return resolved + suffix
}

func (d localDatabase) stat(_ context.Context, suffix string) (store.Info, error) {
	info, err := os.Stat(d.path(suffix))
	isMissing := errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
	switch {
	case isMissing && suffix != "":
		return store.Info{}, nil
	case isMissing:
		return store.Info{}, fault.NotFound.Errorf("%w; give the path of a DuckLake's catalog file", errors.Unwrap(err))
	case err != nil:
		return store.Info{}, err
	case info.IsDir() && suffix == "":
		return store.Info{}, fault.Invalid.Errorf("it is a folder; give the DuckLake's catalog file, whose name usually ends in .ducklake (plain files that are no DuckLake's go to rlfs append)")
	case !info.Mode().IsRegular():
		return store.Info{}, fault.Invalid.Errorf("%s is not a plain file", d.path(suffix))
	}

	version := fmt.Sprint(info.Sys().(*syscall.Stat_t).Ino, info.Size(), info.ModTime().UnixNano())
	return store.Info{Size: info.Size(), Version: version, Modified: info.ModTime()}, nil
}

func (d localDatabase) open(_ context.Context, suffix string, _ store.Info) (io.ReadCloser, error) {
	return os.Open(d.path(suffix))
}

func (d localDatabase) head(ctx context.Context, suffix string) ([]byte, error) {
	if _, err := d.stat(ctx, suffix); err != nil {
		return nil, err
	}

	head := make([]byte, headSize)
	file, err := os.Open(d.path(suffix))
	if errors.Is(err, fs.ErrNotExist) {
		return head, nil
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()

	_, err = file.ReadAt(head, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	return head, nil
}

func (localDatabase) logs(format format) []string { return logsOf[format] }

func (localDatabase) close() {}

// bucketDatabase is a database that was put in a bucket.
type bucketDatabase struct {
	folder *store.Store
	name   string
}

func (d bucketDatabase) stat(ctx context.Context, suffix string) (store.Info, error) {
	info, err := d.folder.Stat(ctx, d.name+suffix)
	return info, d.explain(suffix, err)
}

func (d bucketDatabase) head(ctx context.Context, suffix string) ([]byte, error) {
	head := make([]byte, headSize)
	_, err := d.folder.ReadInto(ctx, d.name+suffix, 0, head)
	return head, d.explain(suffix, err)
}

// explain passes over a missing log, and a file that is too short to be read. S3 denies a missing key to those who may not list.
func (d bucketDatabase) explain(suffix string, err error) error {
	isMissing := store.IsMissing(err)
	switch {
	case errors.Is(err, store.ErrSize):
		return nil
	case suffix != "" && (isMissing || errors.Is(err, store.ErrDenied)):
		return nil
	case isMissing:
		return fault.NotFound.Errorf("%w; give the URL of a DuckLake's catalog file", err)
	}
	return err
}

func (d bucketDatabase) open(ctx context.Context, suffix string, info store.Info) (io.ReadCloser, error) {
	info.Key = d.name + suffix
	return io.NopCloser(d.folder.NewReader(ctx, info)), nil
}

// logs has only the write-ahead log. The others last for moments, and nobody writes a database in a bucket.
func (bucketDatabase) logs(format format) []string {
	all := logsOf[format]
	return all[:min(1, len(all))]
}

func (d bucketDatabase) close() { _ = d.folder.Close() } // it has only been read

package fsnode

import (
	"cmp"
	"context"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/fsnode/internal/kernel"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// Warm reads the data files under some paths of mounts, which fills those mounts' caches. It enters
// a folder whose name starts with @ only where a path names it. It returns the files and their bytes.
func Warm(ctx context.Context, paths []string, progress func(done, total int64)) (files, bytes int64, err error) {
	const piece, streams = 8 << 20, 16
	found := map[string]int64{}
	for _, path := range paths {
		if err := findData(path, found); err != nil {
			return 0, 0, err
		}
	}
	for _, size := range found {
		bytes += size
	}
	var done atomic.Int64
	group, reading := errgroup.WithContext(ctx)
	group.SetLimit(streams)
	for _, path := range slices.Sorted(maps.Keys(found)) {
		for offset := int64(0); offset < found[path] && reading.Err() == nil; offset += piece {
			group.Go(func() error {
				length := min(piece, found[path]-offset)
				defer func() { progress(done.Add(length), bytes) }()
				return readThrough(path, offset, length)
			})
		}
	}
	return int64(len(found)), bytes, cmp.Or(group.Wait(), ctx.Err())
}

func findData(top string, found map[string]int64) error {
	top, err := filepath.EvalSymlinks(top)
	if err == nil {
		top, err = filepath.Abs(top)
	}
	if err != nil {
		return err
	}
	if mounts, _ := mountinfo.GetMounts(func(m *mountinfo.Info) (skip, stop bool) {
		return m.FSType != kernel.TypeName || !strings.HasPrefix(top+"/", m.Mountpoint+"/"), false
	}); len(mounts) == 0 {
		return fault.Usage.Errorf("%s is not in an rlfs mount; mount the lake first, and give a path there", top)
	}
	return filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && path != top && strings.HasPrefix(entry.Name(), "@"):
			return fs.SkipDir
		case entry.Type().IsRegular() && strings.HasSuffix(path, catalog.FileSuffix):
			info, err := entry.Info()
			if err == nil {
				found[path] = info.Size()
			}
			return err
		}
		return nil
	})
}

func readThrough(path string, offset, length int64) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_ = unix.Fadvise(int(file.Fd()), offset, length, unix.FADV_DONTNEED) // what the kernel has, the mount is not asked for
	_, err = io.CopyBuffer(struct{ io.Writer }{io.Discard}, io.NewSectionReader(file, offset, length), make([]byte, min(length, 1<<20)))
	return err
}

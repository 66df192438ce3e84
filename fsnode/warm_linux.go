package fsnode

import (
	"context"
	"errors"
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

const (
	warmPiece   = 8 << 20
	warmStreams = 16
)

// Warm reads the data files under some paths of mounts, which fills those mounts' caches. It enters
// a folder whose name starts with @ only where a path names it. It returns the files and their bytes.
// Progress is called from several goroutines at once.
func Warm(ctx context.Context, paths []string, progress func(done, total int64)) (files, bytes int64, err error) {
	sizes := map[string]int64{}
	for _, path := range paths {
		if err := findData(path, sizes); err != nil {
			return 0, 0, err
		}
	}
	for _, size := range sizes {
		bytes += size
	}

	var done atomic.Int64
	err = readFiles(ctx, sizes, func(length int64) { progress(done.Add(length), bytes) })
	return int64(len(sizes)), bytes, err
}

// findData adds the data files under a path of a mount to sizes.
func findData(top string, sizes map[string]int64) error {
	top, err := filepath.EvalSymlinks(top)
	if err != nil {
		return err
	}
	top, err = filepath.Abs(top)
	if err != nil {
		return err
	}
	if !isInMount(top) {
		return fault.Usage.Errorf("%s is not in an rlfs mount; mount the lake first, and give a path there", top)
	}

	return filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && path != top && strings.HasPrefix(entry.Name(), "@") {
			return fs.SkipDir
		}
		if !entry.Type().IsRegular() || !strings.HasSuffix(path, catalog.FileSuffix) {
			return nil
		}

		info, err := entry.Info()
		if err != nil {
			return err
		}
		sizes[path] = info.Size()
		return nil
	})
}

func isInMount(path string) bool {
	mounts, _ := mountinfo.GetMounts(mountinfo.FSTypeFilter(kernel.TypeName))
	return slices.ContainsFunc(mounts, func(mount *mountinfo.Info) bool { return isWithin(path, mount.Mountpoint) })
}

// readFiles reads files in pieces, several at once, and tells of each piece that is over. It stops at the first failure.
func readFiles(ctx context.Context, sizes map[string]int64, over func(length int64)) error {
	group, reading := errgroup.WithContext(ctx)
	group.SetLimit(warmStreams)
	for _, path := range slices.Sorted(maps.Keys(sizes)) {
		size := sizes[path]
		for offset := int64(0); offset < size && reading.Err() == nil; offset += warmPiece {
			length := min(warmPiece, size-offset)
			group.Go(func() error {
				defer over(length)
				return readPiece(path, offset, length)
			})
		}
	}

	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}

func readPiece(path string, offset, length int64) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()

	// The mount is not asked for the pages that the kernel has, so those are dropped first.
	_ = unix.Fadvise(int(file.Fd()), offset, length, unix.FADV_DONTNEED)

	// A copy to io.Discard would read only 8 KiB at a time.
	piece := io.NewSectionReader(file, offset, length)
	buffer := make([]byte, min(length, 1<<20))
	for {
		_, err := piece.Read(buffer)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

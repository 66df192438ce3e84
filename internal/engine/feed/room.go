package feed

import (
	"os"
	"syscall"

	"github.com/rlfs/rlfs/internal/platform/scratch"
)

// mostRoom is the room on a disk that has plenty.
const mostRoom = 1 << 30

// RoomIn is the room that one query's copies should take in a folder: half of what is free, and at most 1 GiB.
func RoomIn(dir *scratch.Dir) (int64, error) {
	var disk syscall.Statfs_t
	if err := syscall.Statfs(dir.Path, &disk); err != nil {
		return 0, &os.PathError{Op: "statfs", Path: dir.Path, Err: err}
	}
	return int64(min(disk.Bavail*uint64(disk.Bsize)/2, mostRoom)), nil
}

// onDisk is the room that a file takes, which is whole blocks.
func onDisk(size int64) int64 {
	const block = 4 << 10
	return (size + block - 1) / block * block
}

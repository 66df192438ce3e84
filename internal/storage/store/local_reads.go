package store

import (
	"context"
	"io"
	"sync"
	"syscall"

	"golang.org/x/sync/semaphore"
)

// localReads bounds the reads of local files that are under way, so that they leave most of the process's descriptors to others.
var localReads = sync.OnceValue(func() *semaphore.Weighted {
	const descriptorsForEach, least, most = 16, 2, 1024

	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
		return semaphore.NewWeighted(most)
	}
	return semaphore.NewWeighted(int64(min(max(limit.Cur/descriptorsForEach, least), most)))
})

func (l *local) Get(ctx context.Context, key string, offset, length int64) (io.ReadCloser, Info, error) {
	if err := localReads().Acquire(ctx, 1); err != nil {
		return nil, Info{}, err
	}

	body, info, err := l.openRange(key, offset, length)
	if err != nil {
		localReads().Release(1)
		return nil, Info{}, err
	}
	return localRead{body}, info, nil
}

// localRead ends its turn when it is closed.
type localRead struct{ io.ReadCloser }

func (r localRead) Close() error {
	defer localReads().Release(1)
	return r.ReadCloser.Close()
}

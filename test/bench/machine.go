package main

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/test/rig"
)

// latency is what the proxy adds to each request to the store.
const latency = 30 * time.Millisecond

// bench is one benchmark's machine.
type bench struct {
	*rig.Machine
	// direct and slow are two ways to one MinIO.
	direct, slow *rig.Bucket
}

func (b *bench) startStore() {
	b.direct = rig.MinIO(b.T)
	b.slow = b.direct.Another()
	b.slow.Delay(latency)
}

func (b *bench) open(url string) *store.Store {
	objects := must(store.Open(context.Background(), must(store.Parse(url))))
	b.T.Cleanup(func() { objects.Close() })
	return objects
}

// upload copies a folder to a path in the bucket.
func (b *bench) upload(dir, path string) {
	objects := b.open(b.direct.URL(path))
	var group errgroup.Group
	group.SetLimit(8)

	walkErr := filepath.WalkDir(dir, func(file string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.Type().IsRegular() {
			key := strings.TrimPrefix(file, dir+"/")
			group.Go(func() error { return objects.PutBytes(context.Background(), key, must(os.ReadFile(file))) })
		}
		return nil
	})
	putErr := group.Wait()
	rig.Check(b.T, errors.Join(walkErr, putErr))
}

// coldMount mounts with an empty cache, which goes when the mount is stopped.
func (b *bench) coldMount(args ...string) (_ *rig.Mount, stop func()) {
	cache := rig.TempDir(b.T)
	mount := b.Mount(append(args, "--cache-dir", cache)...)
	return mount, func() {
		mount.Stop()
		rig.Check(b.T, os.RemoveAll(cache))
	}
}

// takeRequests returns those that went the slow way since the last call.
func (b *bench) takeRequests() []rig.StoreRequest {
	if b.slow == nil {
		return nil
	}
	return b.slow.Take()
}

// newWriter makes a root with the table t, and starts its writer.
func (b *bench) newWriter(root, columns, partitionBy string) *rig.Writer {
	b.Run("init", root)
	b.Run("create", root, "t", columns, "--partition-by", partitionBy)
	return b.StartWriter(root)
}

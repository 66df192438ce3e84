package vfstest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"sync"
	"testing"
	"time"

	"github.com/rlfs/rlfs/internal/vfs"
)

// These cases of the contract are about a tree that fails.

// errOutage is vfs.Broken, although it wraps what a careless front would take for a missing file or for a file's end.
var errOutage = fmt.Errorf("the store is down: %w, %w", fs.ErrNotExist, io.EOF)

func testFailures(t *testing.T, serve Serve) {
	var recorded sync.Map
	options := Options()
	options.Record = func(path string, _ vfs.Failure, err error) { recorded.Store(path, err) }
	causes := map[vfs.Failure]error{vfs.Missing: ErrMissing, vfs.Stale: ErrStale, vfs.Invalid: ErrInvalid, vfs.Broken: errOutage}
	dirs := Nodes{}
	for failure, cause := range causes {
		dirs[failure.String()] = FailingDir(cause)
	}
	front := serve(t, vfs.New(Dir(dirs), options))

	for failure, cause := range causes {
		dir := failure.String()
		if front.IsBucket && failure == vfs.Stale { // a client must ask again, rather than find nothing
			failure = vfs.Broken
		}
		entries, err := fs.ReadDir(front.FS, dir)
		if front.IsBucket && err == nil && len(entries) == 0 {
			err = fs.ErrNotExist
		}
		front.failsAs(t, "a listing", err, failure)
		_, err = fs.Stat(front.FS, dir+"/name")
		front.failsAs(t, "a lookup", err, failure)

		for _, path := range []string{"/" + dir, "/" + dir + "/name"} {
			value, _ := recorded.Load(path)
			if err, _ := value.(error); !errors.Is(err, cause) {
				t.Errorf("the record of %s has %v, want %v", path, err, cause)
			}
		}
	}
}

func testBrokenFiles(t *testing.T, serve Serve) {
	provider := &Provider{Files: map[uint64]string{1: digits, 2: digits}}
	provider.Fail(errOutage)
	front := serve(t, New(Nodes{
		"data":    provider.Data(1),
		"derived": vfs.Derived{Provider: provider, Number: 2},
		"text":    &vfs.Text{Page: vfs.OnePage(func(context.Context) ([]byte, error) { return nil, errOutage })},
	}))

	for _, path := range []string{"data", "derived", "text"} {
		_, err := fs.ReadFile(front.FS, path)
		front.failsAs(t, "reading "+path, err, vfs.Broken)
	}

	provider.Fail(nil)
	front.holds(t, "data", digits)
	front.holds(t, "derived", digits)
}

func testHangingStore(t *testing.T, serve Serve) {
	dir := Dir(nil)
	dir.Lookup = func(ctx context.Context, _ string) (vfs.Node, error) {
		<-ctx.Done()
		return nil, context.Cause(ctx)
	}
	options := Options()
	options.Timeout = 20 * time.Millisecond
	front := serve(t, vfs.New(Dir(Nodes{"dir": dir}), options))

	_, err := fs.Stat(front.FS, "dir/name")
	front.failsAs(t, "a lookup", err, vfs.Broken)
}

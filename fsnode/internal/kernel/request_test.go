package kernel

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"

	"github.com/rlfs/rlfs/internal/vfs"
	"github.com/rlfs/rlfs/internal/vfs/vfstest"
	"github.com/rlfs/rlfs/test/assert"
)

func TestOnlyASlowOutageIsEchoedToTheKernelsSecondTry(t *testing.T) {
	cases := []struct {
		what         string
		err          error
		takes, pause time.Duration
		second       string
		lookups      int
	}{
		{"a slow outage", errOutage, 31 * time.Second, 0, "x", 1},
		{"a slow outage, tried again later", errOutage, 31 * time.Second, echoWindow, "x", 2},
		{"a slow outage, and another name", errOutage, 31 * time.Second, 0, "y", 2},
		{"a quick outage", errOutage, 29 * time.Second, 0, "x", 2},
		{"a slow missing name", vfstest.ErrMissing, 31 * time.Second, 0, "x", 2},
	}
	for _, c := range cases {
		synctest.Test(t, func(t *testing.T) {
			lookups := 0
			dir := vfstest.Dir(nil)
			dir.Lookup = func(context.Context, string) (vfs.Node, error) {
				lookups++
				time.Sleep(c.takes)
				return nil, c.err
			}
			k := newFakeKernel(t, vfs.New(dir, vfstest.Options()))

			_, first := k.tryLookup(top, "x")
			time.Sleep(c.pause)
			_, second := k.tryLookup(top, c.second)

			assert.Equal(t, c.what+": the second status", second, first)
			assert.Equal(t, c.what+": the lookups that reached the tree", lookups, c.lookups)
		})
	}
}

func TestAnInterruptAloneFailsNoRequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		k := newFakeKernel(t, vfstest.New(nil))
		interrupt := make(chan struct{})
		close(interrupt)

		status := k.fs.request(interrupt, &fuse.InHeader{NodeId: top}).run(func(ctx context.Context) error {
			time.Sleep(time.Second)
			return ctx.Err()
		})
		assert.Equal(t, "the status", status, fuse.OK)
	})
}

func TestWhichPendingSignalsStopARequest(t *testing.T) {
	cases := []struct {
		signal          string
		thread, process uint64
		stops           bool
	}{
		{signal: "none"},
		{signal: "SIGURG", thread: 0x400000},
		{signal: "SIGCHLD", process: 0x10000},
		{signal: "SIGKILL", thread: 0x100, stops: true},
		{signal: "SIGINT", process: 0x2, stops: true},
		{signal: "SIGTERM with SIGURG", process: 0x404000, stops: true},
	}
	for _, c := range cases {
		status := fmt.Sprintf("Name:\tcat\nSigPnd:\t%016x\nShdPnd:\t%016x\nSigBlk:\tffffffffffffffff\n", c.thread, c.process)
		assert.Equal(t, c.signal, hasStopSignal(status), c.stops)
	}
}

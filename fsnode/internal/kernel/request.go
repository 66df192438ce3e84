package kernel

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
)

var errInterrupted = errors.New("interrupted")

// call is one request of the kernel's.
type call struct {
	*fileSystem
	header *fuse.InHeader
	cancel <-chan struct{}
	// name is the one being looked up, if any.
	name string
}

// failureKey tells a request from others, but not from the kernel's own second try at it.
type failureKey struct {
	node uint64
	name string
}

// echoWindow is how long after a slow failure the same request fails at once. The kernel tries a read
// or a lookup again when it fails, which would make a caller wait for the timeout twice.
const echoWindow = 500 * time.Millisecond

// run does a request's work, within the timeout, and gives its error as an errno.
func (c call) run(work func(context.Context) error) fuse.Status {
	key, start := failureKey{c.header.NodeId, c.name}, time.Now()
	if failed, ok := c.failures.Get(key); ok && start.Sub(failed) < echoWindow {
		return fuse.EIO
	}
	ctx, cancel := context.WithCancelCause(c.life)
	defer cancel(nil)
	// Most requests are over before it is worth watching for an interrupt.
	const soon = 20 * time.Millisecond
	pid, interrupt, watching := c.header.Pid, c.cancel, make(chan struct{})
	timer := time.AfterFunc(soon, func() {
		defer close(watching)
		watchForSignal(ctx, interrupt, pid, cancel)
	})
	err := work(ctx)
	interrupted := errors.Is(context.Cause(ctx), errInterrupted)
	if cancel(nil); !timer.Stop() {
		<-watching // go-fuse reuses the channel
	}
	switch {
	case err == nil:
		return fuse.OK
	case interrupted:
		return fuse.EINTR
	}
	errno := c.options.Errno(c.path(), err)
	if errno == syscall.EIO && time.Since(start) > c.options.Timeout/2 {
		c.failures.Put(key, time.Now(), 0)
	}
	return fuse.Status(errno)
}

// patient bounds one wait for the store. A long text is rendered in many.
func patient[T any](ctx context.Context, timeout time.Duration, work func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, timeout*19/20, errTimeout)
	defer cancel()
	return work(ctx)
}

var errTimeout = errors.New("the store did not answer within the timeout")

func (c call) path() string {
	if c.header.NodeId&dataBit != 0 {
		return "a data file"
	}
	path := c.name
	for in := c.inodes.get(c.header.NodeId); in != nil && in.key.parent != nil; in = in.key.parent {
		path = in.key.name + "/" + path
	}
	return "/" + strings.TrimSuffix(path, "/")
}

// watchForSignal cancels a request whose caller is being stopped. The kernel reports any signal, and
// Go programs get a SIGURG every few milliseconds, which must not fail a read.
func watchForSignal(ctx context.Context, interrupt <-chan struct{}, pid uint32, cancel context.CancelCauseFunc) {
	select {
	case <-interrupt:
	case <-ctx.Done():
		return
	}
	for ticker := time.Tick(50 * time.Millisecond); !isBeingStopped(pid); {
		select {
		case <-ticker:
		case <-ctx.Done():
			return
		}
	}
	cancel(errInterrupted)
}

// stopSignals has a bit for each signal that asks a process to stop. Any other that is fatal shows as SIGKILL.
const stopSignals = 1<<(syscall.SIGKILL-1) | 1<<(syscall.SIGINT-1) | 1<<(syscall.SIGTERM-1) | 1<<(syscall.SIGHUP-1) | 1<<(syscall.SIGQUIT-1)

func isBeingStopped(pid uint32) bool {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid)) // if it cannot be seen, the timeout ends the wait
	for line := range strings.Lines(string(status)) {
		if name, mask, _ := strings.Cut(line, ":"); name == "SigPnd" || name == "ShdPnd" {
			if pending, _ := strconv.ParseUint(strings.TrimSpace(mask), 16, 64); pending&stopSignals != 0 {
				return true
			}
		}
	}
	return false
}

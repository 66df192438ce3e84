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

	"github.com/rlfs/rlfs/internal/platform/caller"
)

var errInterrupted = errors.New("interrupted")

// watchAfter is when a request begins to be watched for an interrupt. Most are over by then.
const watchAfter = 20 * time.Millisecond

// interruptibly does work, and cancels it if the caller is being stopped.
func (r request) interruptibly(work func(context.Context) error) (interrupted bool, err error) {
	ctx, cancel := context.WithCancelCause(r.fs.life)
	defer cancel(nil)

	pid := r.header.Pid
	interrupt := r.interrupt
	watched := make(chan struct{})
	watch := time.AfterFunc(watchAfter, func() {
		defer close(watched)
		if awaitStop(ctx, interrupt, pid) {
			cancel(errInterrupted)
		}
	})

	r.caller.Program = func() uint64 { return r.fs.process(pid) }
	err = work(caller.With(ctx, r.caller))
	interrupted = errors.Is(context.Cause(ctx), errInterrupted)

	// go-fuse reuses the interrupt channel, so the watch must be over before the request is.
	cancel(nil)
	neverBegan := watch.Stop()
	if !neverBegan {
		<-watched
	}
	return interrupted, err
}

// awaitStop reports whether the caller came to be stopped before ctx ended. The kernel sends an interrupt for
// any signal, and Go programs get a SIGURG every few milliseconds, which must not fail a read. It sends only
// one, so after that the caller's pending signals are polled.
func awaitStop(ctx context.Context, interrupt <-chan struct{}, pid uint32) bool {
	select {
	case <-interrupt:
	case <-ctx.Done():
		return false
	}

	ticks := time.Tick(50 * time.Millisecond)
	for !isBeingStopped(pid) {
		select {
		case <-ticks:
		case <-ctx.Done():
			return false
		}
	}
	return true
}

func isBeingStopped(pid uint32) bool {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		return false // the timeout will end the wait
	}
	return hasStopSignal(string(status))
}

// stopSignals has a bit for each signal that asks a process to stop. Any other that is fatal shows as SIGKILL.
const stopSignals = 1<<(syscall.SIGKILL-1) |
	1<<(syscall.SIGINT-1) |
	1<<(syscall.SIGTERM-1) |
	1<<(syscall.SIGHUP-1) |
	1<<(syscall.SIGQUIT-1)

// hasStopSignal reads /proc/PID/status, in which SigPnd is what is pending for a thread, and ShdPnd for its process.
func hasStopSignal(status string) bool {
	for line := range strings.Lines(status) {
		name, mask, _ := strings.Cut(line, ":")
		if name != "SigPnd" && name != "ShdPnd" {
			continue
		}
		pending, _ := strconv.ParseUint(strings.TrimSpace(mask), 16, 64)
		if pending&stopSignals != 0 {
			return true
		}
	}
	return false
}

// Package presence tells whether the writer that holds a root is still running. It only spares a
// live writer from being displaced, and a new one from waiting for a dead one: the log is the fence.
package presence

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/internal/storage/store"
)

const (
	// Folder holds each running writer's heartbeat.
	Folder = "writer/"
	// Interval is the time between heartbeats, and Expiry the silence after which a writer counts as dead.
	Interval = 5 * time.Second
	Expiry   = 3 * Interval
	// A heartbeat older than this is stale whatever the skew between this clock and the store's.
	surelyStale = 15 * time.Minute
)

// Self describes this process.
func Self(socket string, now time.Time) *records.WriterInfo {
	host, _ := os.Hostname() // only for messages
	return &records.WriterInfo{
		Host: host, Pid: int64(os.Getpid()), Machine: machine(), StartTicks: startTicks(int64(os.Getpid())),
		Socket: socket, OpenedMicros: now.UnixMicro(),
	}
}

// machine is equal for processes that see the same process ids, and empty if that cannot be told.
func machine() string {
	boot, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	namespace, _ := os.Readlink("/proc/self/ns/pid")
	if err != nil || namespace == "" {
		return ""
	}
	return fmt.Sprint(string(bytes.TrimSpace(boot)), " ", namespace, " ", os.Geteuid()) // another user's processes may be hidden
}

// startTicks is when a process started, or zero if there is none with that id, or it has exited.
func startTicks(pid int64) uint64 {
	const state, startTime = 0, 19 // counted from after the command's name
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) <= startTime || fields[state] == "Z" || fields[state] == "X" {
		return 0
	}
	ticks, _ := strconv.ParseUint(fields[startTime], 10, 64)
	return ticks
}

// IsHere reports whether a writer's process is, or was, on this machine.
func IsHere(w *records.WriterInfo) bool { return w.Machine != "" && w.Machine == machine() }

// HasExited reports whether a writer's process is known to be gone.
func HasExited(w *records.WriterInfo) bool { return IsHere(w) && startTicks(w.Pid) != w.StartTicks }

func heartbeatKey(epoch uint64) string { return fmt.Sprintf("%s%016x", Folder, epoch) }

// yieldKey asks a busy writer to pause, since a newcomer can never be first to its next slot.
func yieldKey(epoch uint64) string { return heartbeatKey(epoch) + "-yield" }

// EpochOf returns the epoch that an object in Folder belongs to.
func EpochOf(key string) (epoch uint64, ok bool) {
	_, err := fmt.Sscanf(key, Folder+"%16x", &epoch)
	return epoch, err == nil && (key == heartbeatKey(epoch) || key == yieldKey(epoch))
}

// Heart says that an epoch's writer is running.
type Heart struct{ beacon *store.Beacon }

// NewHeart makes no request.
func NewHeart(objects *store.Store, epoch uint64) Heart {
	return Heart{objects.NewBeacon(heartbeatKey(epoch))}
}

// Beat may fail with store.ErrVersionsKept, which is only a warning.
func (h Heart) Beat(ctx context.Context) error {
	return h.beacon.Put(store.Uncounted(ctx), []byte(time.Now().UTC().Format(time.RFC3339Nano)+"\n"))
}

// Leave removes an epoch's heartbeat.
func Leave(ctx context.Context, objects *store.Store, epoch uint64) error {
	return objects.Delete(store.Uncounted(ctx), heartbeatKey(epoch))
}

// AskToYield asks an epoch's writer to leave its next slot free for a moment.
func AskToYield(ctx context.Context, objects *store.Store, epoch uint64) error {
	return objects.PutBytes(ctx, yieldKey(epoch), []byte("\n"))
}

// TakeYield reports whether an epoch's writer has been asked to yield, and clears the request.
func TakeYield(ctx context.Context, objects *store.Store, epoch uint64) bool {
	_, err := objects.Stat(store.Uncounted(ctx), yieldKey(epoch))
	return err == nil && objects.Delete(store.Uncounted(ctx), yieldKey(epoch)) == nil
}

// LastBeat returns when a writer last gave a sign of life.
func LastBeat(ctx context.Context, objects *store.Store, epoch uint64, w *records.WriterInfo) (time.Time, error) {
	listed, err := objects.List(ctx, Folder, heartbeatKey(epoch-1)+"~", 1)
	if len(listed) == 1 && listed[0].Key == heartbeatKey(epoch) {
		return listed[0].Modified, nil
	}
	return time.UnixMicro(w.OpenedMicros), err
}

// State is what a Watch can say of a writer.
type State int

// The states.
const (
	Alive State = iota
	// Doubtful means that the heartbeat looks stale, but has not been watched for long enough to rule out a skewed clock.
	Doubtful
	Dead
)

// Watch follows the heartbeat of whichever writer holds a root.
type Watch struct {
	epoch      uint64
	beat, seen time.Time
	// moved is set if the last look found a new heartbeat.
	moved bool
	// excused is set while an old heartbeat is no sign of death.
	excused bool
}

// Restart is for after an outage. The writer may have been cut off too, so only its silence from now on counts.
func (watch *Watch) Restart() { *watch = Watch{excused: true} }

// Follow returns when a heartbeat is overdue, or at once unless the last look found a new one. It makes one
// request a heartbeat. A writer that closes removes its heartbeat, which counts as overdue.
func (watch *Watch) Follow(ctx context.Context, objects *store.Store, w *records.WriterInfo) error {
	const leeway, glance = Interval / 10, 100 * time.Millisecond
	for watch.moved {
		for time.Since(watch.seen) < Interval+leeway && !HasExited(w) {
			select {
			case <-time.After(glance):
			case <-ctx.Done():
				return context.Cause(ctx)
			}
		}

		state, err := watch.Check(ctx, objects, watch.epoch, w)
		if err != nil || state == Dead {
			return err
		}
	}
	return nil
}

// Check looks at a writer once more.
func (watch *Watch) Check(ctx context.Context, objects *store.Store, epoch uint64, w *records.WriterInfo) (State, error) {
	if HasExited(w) {
		return Dead, nil
	}
	beat, err := LastBeat(ctx, objects, epoch, w)
	if err != nil {
		return Doubtful, err
	}
	watch.moved = watch.epoch == epoch && beat.After(watch.beat)
	if watch.epoch != epoch || !beat.Equal(watch.beat) {
		watch.epoch, watch.beat, watch.seen = epoch, beat, time.Now()
	}

	switch age, silence := time.Since(beat), time.Since(watch.seen); {
	case watch.moved:
		watch.excused = false
		return Alive, nil
	case watch.excused && silence <= Expiry:
		return Doubtful, nil
	case silence > Expiry, age > surelyStale, age > Expiry && silence > Interval*3/2:
		return Dead, nil
	case age > Expiry:
		return Doubtful, nil
	}
	return Alive, nil
}

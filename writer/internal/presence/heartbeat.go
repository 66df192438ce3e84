package presence

import (
	"context"
	"fmt"
	"time"

	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/internal/storage/store"
)

func heartbeatKey(epoch uint64) string { return fmt.Sprintf("%s%016x", Folder, epoch) }

// yieldKey is the object by which a new writer asks a busy one to pause.
func yieldKey(epoch uint64) string { return heartbeatKey(epoch) + "-yield" }

// EpochOf returns the epoch that an object in Folder belongs to.
func EpochOf(key string) (epoch uint64, ok bool) {
	if _, err := fmt.Sscanf(key, Folder+"%16x", &epoch); err != nil {
		return 0, false
	}
	return epoch, key == heartbeatKey(epoch) || key == yieldKey(epoch)
}

// Heart says that an epoch's writer is running.
type Heart struct{ beacon *store.Beacon }

// NewHeart makes no request.
func NewHeart(objects *store.Store, epoch uint64) Heart {
	return Heart{beacon: objects.NewBeacon(heartbeatKey(epoch))}
}

// Beat may fail with store.ErrVersionsKept, which is only a warning.
func (h Heart) Beat(ctx context.Context) error {
	now := time.Now().UTC().Format(time.RFC3339Nano)
	return h.beacon.Put(store.Uncounted(ctx), []byte(now+"\n"))
}

// Leave removes an epoch's heartbeat.
func Leave(ctx context.Context, objects *store.Store, epoch uint64) error {
	return objects.Delete(store.Uncounted(ctx), heartbeatKey(epoch))
}

// LastBeat returns when a writer last gave a sign of life. Until its first heartbeat, that is when it opened.
func LastBeat(ctx context.Context, objects *store.Store, epoch uint64, w *records.WriterInfo) (time.Time, error) {
	afterEarlierEpochs := heartbeatKey(epoch-1) + "~" // which sorts after a request to yield, too
	listed, err := objects.List(ctx, Folder, afterEarlierEpochs, 1)
	if err != nil {
		return time.Time{}, err
	}

	if len(listed) == 1 && listed[0].Key == heartbeatKey(epoch) {
		return listed[0].Modified, nil
	}
	return time.UnixMicro(w.OpenedMicros), nil
}

// AskToYield asks an epoch's writer to leave the log's next slot free for a moment. One that commits
// without a break would otherwise fill each slot before a new writer could.
func AskToYield(ctx context.Context, objects *store.Store, epoch uint64) error {
	return objects.PutBytes(ctx, yieldKey(epoch), []byte("\n"))
}

// TakeYield reports whether an epoch's writer has been asked to yield, and clears the request.
// One that it cannot clear does not count, since the writer would then pause again and again.
func TakeYield(ctx context.Context, objects *store.Store, epoch uint64) bool {
	ctx = store.Uncounted(ctx)
	if _, err := objects.Stat(ctx, yieldKey(epoch)); err != nil {
		return false
	}

	err := objects.Delete(ctx, yieldKey(epoch))
	return err == nil
}

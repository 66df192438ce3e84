package simulation

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/rlfs/rlfs/blockcache"
	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/internal/storage/store/storetest"
	"github.com/rlfs/rlfs/snapshots"
)

// reader is what a mount is, less the kernel.
type reader struct {
	*world
	roots *snapshots.Roots
	head  int64
}

func (w *world) newReader(ctx context.Context) *reader {
	ctx, _ = w.link(ctx)
	for range 50 {
		roots, err := snapshots.Open(ctx, []string{root}, snapshots.Options{Memory: 1 << 20, Timeout: 5 * time.Second, MaxStaleness: new(time.Duration(0)), Logger: quiet})
		if w.judge("a reader's start", err); err == nil {
			return &reader{world: w, roots: roots}
		}
	}
	panic(fmt.Sprint("seed ", w.seed, ": no reader can start"))
}

func (r *reader) keepReading(ctx context.Context) {
	for sleep(ctx, r.upTo(20*time.Second)) {
		r.readHead(ctx)
		if old, err := r.roots.At(ctx, fmt.Sprint(1+r.intN(int(r.head)+1))); err == nil {
			r.rows(ctx, old)
		}
	}
}

func (r *reader) readHead(ctx context.Context) bool {
	call := r.clock.Add(1)
	point, err := r.roots.Whole().Latest(ctx)
	if r.judge("a sync", err); err != nil {
		return false
	}
	head := point.Parts[0].Number
	if head < r.head {
		r.fail("a reader went back from snapshot %d to %d", r.head, head)
	}
	r.head = head
	r.record(nil, outcome{snapshot: head}, call)
	return r.rows(ctx, point)
}

// rows reads a snapshot's every byte, and compares it with what it held before.
func (r *reader) rows(ctx context.Context, point snapshots.Point) bool {
	number := point.Parts[0].Number
	ids, err := readIDs(ctx, point)
	if r.judge("a read", err); errors.Is(err, store.ErrNotFound) || errors.Is(err, catalog.ErrGone) || fault.NotFound.Is(err) {
		if _, syncErr := r.roots.Whole().Latest(ctx); syncErr == nil && point.Check(ctx) == nil {
			r.fail("snapshot %d is kept, but: %v", number, err)
		}
	}
	if err != nil {
		return false
	}
	r.reads.Add(1)
	r.mu.Lock()
	defer r.mu.Unlock()
	if before, ok := r.seen[number]; ok && before != fmt.Sprint(ids) {
		r.fail("snapshot %d changed from %s to %v", number, before, ids)
	}
	r.seen[number] = fmt.Sprint(ids)
	return true
}

func readIDs(ctx context.Context, point snapshots.Point) (ids []int64, err error) {
	table, err := point.Table(ctx, names.Table{Schema: "main", Name: "t"})
	if err != nil {
		return nil, err
	}
	entries, err := table.Parts[0].Files(ctx)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		pieces, err := table.Parts[0].Data().Read(ctx, entry.Number, 0, entry.Size)
		if err != nil {
			return nil, err
		}
		parsed, err := footer.Read(bytes.NewReader(slices.Concat(pieces...)), entry.Size)
		if err != nil || parsed.Label(idColumn) != nil {
			return nil, fmt.Errorf("%w: file %s: %w", blockcache.ErrDamaged, entry.FileID, err)
		}
		ids = append(ids, scalar.Key(parsed.Stats(parsed.Groups...).Columns[0].Min).Int())
	}
	return ids, nil
}

// catchUp sees that a reader does not stay behind once the store has healed, and that all that is kept can be read.
func (r *reader) catchUp(ctx context.Context) {
	defer r.roots.Close()
	time.Sleep(storetest.LongestDelay) // its pause, and the requests that it had in flight
	if !r.readHead(ctx) {
		_, err := r.roots.All()[0].Health()
		r.fail("a reader cannot read the head of a healthy store: %v", err)
	}
	if tagged, err := r.roots.Whole().AtTag(ctx, "kept"); err == nil && !r.rows(ctx, tagged) {
		r.fail("the tagged snapshot, %s, cannot be read", tagged.Label())
	}
}

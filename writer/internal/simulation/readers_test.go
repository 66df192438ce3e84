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
	// head is the newest snapshot that it has seen.
	head int64
}

func (w *world) newReader(ctx context.Context) *reader {
	ctx, _ = w.link(ctx)
	options := snapshots.Options{Memory: 1 << 20, Timeout: 5 * time.Second, MaxStaleness: new(time.Duration(0)), Logger: quiet}
	for range 50 {
		roots, err := snapshots.Open(ctx, []string{root}, options)
		w.judge("a reader's start", err)
		if err == nil {
			return &reader{world: w, roots: roots}
		}
	}
	panic(fmt.Sprint("seed ", w.seed, ": no reader can start"))
}

// keepReading reads the head and some other snapshot, in turn. The storm may fail any of those reads.
func (r *reader) keepReading(ctx context.Context) {
	for sleep(ctx, r.upTo(20*time.Second)) {
		_ = r.readHead(ctx)

		number := 1 + r.intN(int(r.head)+1)
		point, err := r.roots.At(ctx, fmt.Sprint(number))
		if err != nil {
			continue
		}
		_ = r.read(ctx, point)
	}
}

func (r *reader) readHead(ctx context.Context) error {
	call := r.clock.Add(1)
	point, err := r.roots.Whole().Latest(ctx)
	r.judge("a sync", err)
	if err != nil {
		return err
	}

	head := point.Parts[0].Number
	if head < r.head {
		r.fail("a reader went back from snapshot %d to %d", r.head, head)
	}
	r.head = head
	r.record(headRead{}, outcome{snapshot: head}, call)
	return r.read(ctx, point)
}

// read reads a snapshot's every byte, and compares it with what it held before.
func (r *reader) read(ctx context.Context, point snapshots.Point) error {
	number := point.Parts[0].Number
	ids, err := readIDs(ctx, point, "t")
	r.judge("a read", err)
	if isMissing(err) && r.isKept(ctx, point) {
		r.fail("snapshot %d is kept, but: %v", number, err)
	}
	if err != nil {
		return err
	}
	r.reads.Add(1)

	r.mu.Lock()
	defer r.mu.Unlock()
	if before, ok := r.seen[number]; ok && !slices.Equal(before, ids) {
		r.fail("snapshot %d changed from %v to %v", number, before, ids)
	}
	r.seen[number] = ids
	return nil
}

func isMissing(err error) bool {
	return errors.Is(err, store.ErrNotFound) || errors.Is(err, catalog.ErrGone) || fault.NotFound.Is(err)
}

// isKept reports whether the newest state is known to have a snapshot still.
func (r *reader) isKept(ctx context.Context, point snapshots.Point) bool {
	if _, err := r.roots.Whole().Latest(ctx); err != nil {
		return false
	}
	return point.Check(ctx) == nil
}

func readIDs(ctx context.Context, point snapshots.Point, name string) (ids []int64, err error) {
	table, err := point.Table(ctx, names.Table{Schema: "main", Name: name})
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
		id, err := idIn(slices.Concat(pieces...), entry.Size)
		if err != nil {
			return nil, fmt.Errorf("%w: file %s: %w", blockcache.ErrDamaged, entry.FileID, err)
		}
		ids = append(ids, id)
	}
	return ids, nil
}

// idIn returns the id of a file's one row, which its statistics give away.
func idIn(file []byte, size int64) (int64, error) {
	parsed, err := footer.Read(bytes.NewReader(file), size)
	if err != nil {
		return 0, err
	}
	if err := parsed.Label(idColumn); err != nil {
		return 0, err
	}
	return scalar.Key(parsed.Stats(parsed.Groups...).Columns[0].Min).Int(), nil
}

// catchUp sees that a reader does not stay behind once the store has healed, and that all that is kept can be read.
func (r *reader) catchUp(ctx context.Context) {
	defer r.roots.Close()
	time.Sleep(storetest.LongestDelay) // its pause, and the requests that it had in flight

	if err := r.readHead(ctx); err != nil {
		r.fail("a reader cannot read the head of a healthy store: %v", err)
	}
	r.checkClones(ctx)

	tagged, err := r.roots.Whole().AtTag(ctx, keptTag)
	if err != nil { // not every seed sets the tag
		return
	}
	if err := r.read(ctx, tagged); err != nil {
		r.fail("the tagged snapshot, %s, cannot be read: %v", tagged.Label(), err)
	}
}

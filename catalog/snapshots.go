package catalog

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/internal/storage/lsm"
)

// Snapshot is a commit with its number. It embeds a [SnapshotRecord].
type Snapshot struct {
	Number int64
	*records.Snapshot
}

// Time is when the snapshot was committed.
func (s Snapshot) Time() time.Time { return time.UnixMicro(s.Micros).UTC() }

// CheckKept fails with ErrNotFound for a snapshot that is past the head, or has expired. It reads
// nothing for one in between.
func (c *Catalog) CheckKept(ctx context.Context, n int64) error {
	if n < 0 || n > c.Head.Snapshot {
		return fault.NotFound.Errorf("there is no snapshot %d; the newest is %d", n, c.Head.Snapshot)
	}
	if n >= c.Head.Oldest {
		return nil
	}

	tag, err := first[TagRecord](ctx, c.kv, taggedPrefix+ascending(n), "")
	if err != nil {
		return err
	}
	if tag.record == nil {
		return fault.NotFound.Errorf("snapshot %d %w; the oldest kept, tags aside, is %d", n, ErrExpired, c.Head.Oldest)
	}
	return nil
}

// Snapshot returns a snapshot that is kept.
func (c *Catalog) Snapshot(ctx context.Context, n int64) (Snapshot, error) {
	if err := c.CheckKept(ctx, n); err != nil {
		return Snapshot{}, err
	}
	record, err := get[SnapshotRecord](ctx, c.kv, snapshotKey(n))
	if err != nil {
		return Snapshot{}, err
	}
	if record != nil {
		return Snapshot{Number: n, Snapshot: record}, nil
	}

	if c.Head.Import != nil && n <= c.Head.Import.Snapshot {
		return Snapshot{}, fault.NotFound.Errorf("snapshot %d %w: it was gone from the lake that this one was imported from", n, ErrExpired)
	}
	return Snapshot{}, damaged("snapshot %d has no record", n)
}

// Commits returns the records of snapshots, whose numbers must ascend. A record stays for as long as
// a kept snapshot's History names it, which is longer than its own snapshot can be read.
func (c *Catalog) Commits(ctx context.Context, numbers []int64) ([]Snapshot, error) {
	snapshots := make([]Snapshot, len(numbers))
	list := numberList{count: len(numbers), at: func(i int) uint64 { return uint64(numbers[i]) }}
	err := each(ctx, c.kv, snapshotPrefix, list, func(i int, record *SnapshotRecord) error {
		if record == nil {
			return damaged("snapshot %d has no record", numbers[i])
		}
		snapshots[i] = Snapshot{Number: numbers[i], Snapshot: record}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return snapshots, nil
}

// maxSnapshots keeps a damaged head from exhausting memory. It is years of commits without any expiry.
const maxSnapshots = 1 << 29

// Kept returns the numbers of the snapshots that are kept, up to one, oldest first.
func (c *Catalog) Kept(ctx context.Context, upTo int64) ([]int64, error) {
	// Before the oldest, only those with a tag are kept.
	numbers, err := c.tagged(ctx)
	if err != nil {
		return nil, err
	}
	numbers = slices.DeleteFunc(numbers, func(n int64) bool { return n >= c.Head.Oldest || n > upTo })

	// An import may have left gaps, so among its snapshots the records decide.
	next := c.Head.Oldest
	if imported := c.Head.Import; imported != nil && next <= min(imported.Snapshot, upTo) {
		it := c.kv.Scan(ctx, snapshotKey(next), snapshotKey(min(imported.Snapshot, upTo)+1))
		for it.Next() {
			numbers = append(numbers, readAscending(lastNumber(it.Key())))
		}
		if it.Err() != nil {
			return nil, it.Err()
		}
		next = imported.Snapshot + 1
	}

	if upTo-next > maxSnapshots {
		return nil, damaged("its head claims %d snapshots", upTo-next)
	}
	for ; next <= upTo; next++ {
		numbers = append(numbers, next)
	}
	return numbers, nil
}

// AtTime returns the last snapshot at or before an instant, whether or not it is kept.
func (c *Catalog) AtTime(ctx context.Context, instant time.Time) (int64, error) {
	it := c.kv.Scan(ctx, timeKey(instant.UnixMicro(), math.MaxInt64), lsm.PrefixEnd(timePrefix))
	for it.Next() {
		if n := snapshotOfTimeKey(it.Key()); n <= c.Head.Snapshot { // an unfinished import has later ones
			return n, nil
		}
	}
	if it.Err() != nil {
		return 0, it.Err()
	}
	return 0, fault.NotFound.Errorf("no snapshot that is kept is as old as %s", instant.UTC().Format(time.RFC3339))
}

// Tag returns the tag of a name, in any case, or nil.
func (c *Catalog) Tag(ctx context.Context, name string) (*TagRecord, error) {
	return get[TagRecord](ctx, c.kv, tagKey(name))
}

// Tags returns every tag, by name.
func (c *Catalog) Tags(ctx context.Context) ([]*TagRecord, error) {
	var tags []*TagRecord
	for item, err := range scan[TagRecord](ctx, c.kv, tagPrefix, "") {
		if err != nil {
			return nil, err
		}
		tags = append(tags, item.record)
	}
	return tags, nil
}

// tagged returns the snapshots that have a tag, in order, each once.
func (c *Catalog) tagged(ctx context.Context) ([]int64, error) {
	var numbers []int64
	for item, err := range scan[TagRecord](ctx, c.kv, taggedPrefix, "") {
		if err != nil {
			return nil, err
		}
		numbers = append(numbers, item.record.Snapshot)
	}
	return slices.Compact(numbers), nil
}

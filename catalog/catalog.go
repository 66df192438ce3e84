// Package catalog is the data model: numbered snapshots of schemas, tables, views and files.
//
// The model is DuckLake's. Each thing is visible from the snapshot that made it up to, but not
// including, the one that ended it, so one state of the key-value map answers for every snapshot that
// is kept. A [Catalog] reads such a state, and loads only the keys that a question needs. A [Txn]
// changes it. docs/format.md lists the keys and their records.
package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/internal/storage/lsm"
)

// Catalog is one state of a root. It never changes, and is safe for concurrent use.
type Catalog struct {
	// Head must not be changed, except through a Txn.
	Head *records.Head
	kv   *lsm.View
}

// Open reads the head of a state.
func Open(ctx context.Context, kv *lsm.View) (*Catalog, error) {
	head, err := get[records.Head](ctx, kv, headKey)
	if err == nil && head == nil {
		head = &records.Head{Snapshot: -1, NextId: 1, NextFile: 1, SelfContained: true}
	}
	return &Catalog{head, kv}, err
}

// View is the state that the catalog reads.
func (c *Catalog) View() *lsm.View { return c.kv }

// newest is the last snapshot that has records, which during an import is past the head.
func (c *Catalog) newest() int64 {
	if c.Head.Import != nil {
		return max(c.Head.Snapshot, c.Head.Import.Snapshot)
	}
	return c.Head.Snapshot
}

// Importing reports whether an import has begun and not finished.
func (c *Catalog) Importing() bool { return c.newest() > c.Head.Snapshot }

type record[R any] interface {
	*R
	proto.Message
}

func decode[R any, P record[R]](key string, value []byte) (P, error) {
	message := P(new(R))
	if err := proto.Unmarshal(value, message); err != nil {
		return nil, broken("the record at key %q cannot be decoded", key)
	}
	return message, nil
}

// get returns nil if there is no such key.
func get[R any, P record[R]](ctx context.Context, kv *lsm.View, key string) (P, error) {
	value, found, err := kv.Get(ctx, key)
	if err != nil || !found {
		return nil, err
	}
	return decode[R, P](key, value)
}

// keyed is a record with what follows the scanned prefix in its key.
type keyed[P any] struct {
	suffix string
	record P
}

// scan yields the records under a prefix, from the given suffix on.
func scan[R any, P record[R]](ctx context.Context, kv *lsm.View, prefix, from string) iter.Seq2[keyed[P], error] {
	return func(yield func(keyed[P], error) bool) {
		it := kv.Scan(ctx, prefix+from, lsm.PrefixEnd(prefix))
		for it.Next() {
			message, err := decode[R, P](it.Key(), it.Value())
			if !yield(keyed[P]{it.Key()[len(prefix):], message}, err) || err != nil {
				return
			}
		}
		if it.Err() != nil {
			yield(keyed[P]{}, it.Err())
		}
	}
}

// first returns the first record that scan would yield, or a nil one.
func first[R any, P record[R]](ctx context.Context, kv *lsm.View, prefix, from string) (keyed[P], error) {
	for item, err := range scan[R, P](ctx, kv, prefix, from) {
		return item, err
	}
	return keyed[P]{}, nil
}

func broken(format string, args ...any) error {
	return fmt.Errorf("%w: %s", lsm.ErrDamaged, fmt.Sprintf(format, args...))
}

// ErrExpired marks a snapshot that existed once.
var ErrExpired = errors.New("has expired")

// Snapshot is a commit with its number.
type Snapshot struct {
	Number int64
	*records.Snapshot
}

// Time is when the snapshot was committed.
func (s Snapshot) Time() time.Time { return time.UnixMicro(s.Micros).UTC() }

// CheckKept fails, with kind fault.NotFound, for a snapshot past the head or expired. It reads
// nothing for one in between.
func (c *Catalog) CheckKept(ctx context.Context, n int64) error {
	if n < 0 || n > c.Head.Snapshot {
		return fault.NotFound.Errorf("there is no snapshot %d; the newest is %d", n, c.Head.Snapshot)
	}
	if n >= c.Head.Oldest {
		return nil
	}
	tag, err := first[records.Tag](ctx, c.kv, taggedPrefix+ascending(n), "")
	if err == nil && tag.record == nil {
		return fault.NotFound.Errorf("snapshot %d %w; the oldest kept, tags aside, is %d", n, ErrExpired, c.Head.Oldest)
	}
	return err
}

// Snapshot returns a snapshot that is kept.
func (c *Catalog) Snapshot(ctx context.Context, n int64) (Snapshot, error) {
	if err := c.CheckKept(ctx, n); err != nil {
		return Snapshot{}, err
	}
	snapshot, err := get[records.Snapshot](ctx, c.kv, snapshotPrefix+ascending(n))
	if err == nil && snapshot == nil {
		err = fault.NotFound.Errorf("snapshot %d %w: it was gone from the DuckLake that this lake was imported from", n, ErrExpired)
		if c.Head.Import == nil || n > c.Head.Import.Snapshot {
			err = broken("snapshot %d has no record", n)
		}
	}
	return Snapshot{n, snapshot}, err
}

// Kept returns the numbers of the snapshots that are kept, up to one, oldest first.
func (c *Catalog) Kept(ctx context.Context, upTo int64) ([]int64, error) {
	numbers, err := c.tagged(ctx)
	numbers = slices.DeleteFunc(numbers, func(n int64) bool { return n >= c.Head.Oldest || n > upTo })
	next := c.Head.Oldest
	if imported := c.Head.Import; imported != nil && next <= min(imported.Snapshot, upTo) { // only an import leaves gaps
		it := c.kv.Scan(ctx, snapshotPrefix+ascending(next), snapshotPrefix+ascending(min(imported.Snapshot, upTo)+1))
		for it.Next() {
			numbers = append(numbers, readAscending(lastNumber(it.Key())))
		}
		next, err = imported.Snapshot+1, cmp.Or(err, it.Err())
	}
	if upTo-next > maxSnapshots {
		return nil, broken("its head claims %d snapshots", upTo-next)
	}
	for ; next <= upTo; next++ {
		numbers = append(numbers, next)
	}
	return numbers, err
}

// maxSnapshots keeps a damaged head from exhausting memory. It is years of commits without any expiry.
const maxSnapshots = 1 << 29

// AtTime returns the last snapshot at or before an instant, whether or not it is kept.
func (c *Catalog) AtTime(ctx context.Context, instant time.Time) (int64, error) {
	it := c.kv.Scan(ctx, timeKey(instant.UnixMicro(), math.MaxInt64), lsm.PrefixEnd(timePrefix))
	for it.Next() {
		if n := snapshotOfTimeKey(it.Key()); n <= c.Head.Snapshot {
			return n, nil
		}
	}
	if it.Err() != nil {
		return 0, it.Err()
	}
	return 0, fault.NotFound.Errorf("no snapshot that is kept is as old as %s", instant.UTC().Format(time.RFC3339))
}

// Tag returns the snapshot that a tag names, in any case, or nil.
func (c *Catalog) Tag(ctx context.Context, name string) (*records.Tag, error) {
	return get[records.Tag](ctx, c.kv, tagKey(name))
}

// Tags returns every tag, by name.
func (c *Catalog) Tags(ctx context.Context) (tags []*records.Tag, err error) {
	for item, err := range scan[records.Tag](ctx, c.kv, tagPrefix, "") {
		if err != nil {
			return nil, err
		}
		tags = append(tags, item.record)
	}
	return tags, nil
}

// tagged returns the snapshots that have a tag, in order.
func (c *Catalog) tagged(ctx context.Context) (numbers []int64, err error) {
	for item, err := range scan[records.Tag](ctx, c.kv, taggedPrefix, "") {
		if err != nil {
			return nil, err
		}
		if len(numbers) == 0 || numbers[len(numbers)-1] != item.record.Snapshot {
			numbers = append(numbers, item.record.Snapshot)
		}
	}
	return numbers, nil
}

// Receipt returns the answer on record for an idempotency key, or nil.
func (c *Catalog) Receipt(ctx context.Context, key string) (*records.Receipt, error) {
	return get[records.Receipt](ctx, c.kv, receiptPrefix+key)
}

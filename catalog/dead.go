package catalog

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/internal/storage/lsm"
)

// ReceiptLife is how long an idempotency key is remembered.
const ReceiptLife = 7 * 24 * time.Hour

// Dead is a record that no kept snapshot needs. An expired snapshot is never readable again, so what
// is dead in one state of the catalog is dead in every later one.
type Dead struct {
	key string
	// file is set if the key is an ended file's entry, and receipt if it may since have been rewritten.
	file    Use
	receipt *records.Receipt
}

// IsFile reports whether the record is a file's.
func (d Dead) IsFile() bool { return d.file != Use{} }

// spans are ranges of snapshots, both ends included.
type spans [][2]int64

// meets reports whether any of the snapshots from begin up to, but not including, end is in a span.
func (s spans) meets(begin, end int64) bool {
	return slices.ContainsFunc(s, func(span [2]int64) bool { return begin <= span[1] && span[0] < end })
}

type deadSearch struct {
	*Catalog
	// readable are the snapshots that are kept or in their grace period; shown adds those that
	// their histories list.
	readable, shown spans
	found           func(Dead) error
}

// EachDead calls found for each record that has been needless since cutoff.
func (c *Catalog) EachDead(ctx context.Context, cutoff, now time.Time, found func(Dead) error) error {
	search := deadSearch{Catalog: c, found: found}
	if err := search.findKept(ctx, cutoff); err != nil {
		return err
	}
	for id := uint64(1); id < c.Head.NextId; id++ {
		if err := search.table(ctx, id); err != nil {
			return err
		}
	}
	for item, err := range scan[records.Receipt](ctx, c.kv, receiptPrefix, "") {
		if err == nil && now.Sub(time.UnixMicro(item.record.Micros)) > ReceiptLife {
			err = found(Dead{key: receiptPrefix + item.suffix, receipt: item.record})
		}
		if err != nil {
			return err
		}
	}
	return errors.Join(search.names(ctx, schemaPrefix), search.names(ctx, namePrefix), search.snapshots(ctx))
}

func (s *deadSearch) dead(key string) error { return s.found(Dead{key: strings.Clone(key)}) }

func (s *deadSearch) findKept(ctx context.Context, cutoff time.Time) error {
	tagged, err := s.tagged(ctx)
	if err != nil {
		return err
	}
	s.readable = spans{{s.Head.Oldest, math.MaxInt64}}
	for _, n := range tagged {
		s.readable = append(s.readable, [2]int64{n, n})
	}
	for item, err := range scan[records.Release](ctx, s.kv, releasePrefix, "") {
		if err == nil && readAscending(item.suffix) > cutoff.UnixMicro() {
			s.readable = append(s.readable, [2]int64{item.record.First, item.record.Last})
		} else if err == nil {
			err = s.dead(releasePrefix + item.suffix)
		}
		if err != nil {
			return err
		}
	}
	for _, span := range s.readable {
		item, err := first[records.Snapshot](ctx, s.kv, snapshotPrefix, ascending(span[0]))
		if err != nil {
			return err
		}
		s.shown = append(s.shown, [2]int64{min(span[0], item.record.GetOldest()), span[1]})
	}
	return nil
}

func (s *deadSearch) names(ctx context.Context, prefix string) error {
	for item, err := range scan[records.Name](ctx, s.kv, prefix, "") {
		if err == nil && item.record.End != 0 && !s.readable.meets(readDescending(lastNumber(item.suffix)), item.record.End) {
			err = s.dead(prefix + item.suffix)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// eachKey finds dead those keys under a prefix that a test picks.
func (s *deadSearch) eachKey(ctx context.Context, prefix, end string, isDead func(key string) bool) error {
	it := s.kv.Scan(ctx, prefix, end)
	for it.Next() {
		if isDead(it.Key()) {
			if err := s.dead(it.Key()); err != nil {
				return err
			}
		}
	}
	return it.Err()
}

func (s *deadSearch) snapshots(ctx context.Context) error {
	err := s.eachKey(ctx, snapshotPrefix, snapshotPrefix+ascending(s.Head.Oldest), func(key string) bool {
		n := readAscending(lastNumber(key))
		return !s.shown.meets(n, n+1)
	})
	if err != nil {
		return err
	}
	// The time of the snapshot after a kept one stays, so that a later instant does not resolve to the kept one.
	var later string
	it := s.kv.Scan(ctx, timePrefix, lsm.PrefixEnd(timePrefix))
	for it.Next() {
		n := snapshotOfTimeKey(it.Key())
		if s.readable.meets(n, n+1) {
			later = ""
			continue
		}
		if later != "" {
			if err := s.dead(later); err != nil {
				return err
			}
		}
		later = it.Key()
	}
	if it.Err() != nil || later == "" {
		return it.Err()
	}
	return s.dead(later)
}

func (s *deadSearch) table(ctx context.Context, id uint64) error {
	prefix := tableKey(id, endedPart)
	it := s.kv.Scan(ctx, prefix, lsm.PrefixEnd(prefix))
	for it.Next() {
		entry, _, err := decodeEntry(it.Key(), it.Value())
		switch end := readAscending(it.Key()[len(prefix)+1:]); {
		case err != nil:
		case end > s.Head.Oldest:
			it.Seek(lsm.PrefixEnd(it.Key()[:len(prefix)+1]))
		case !s.readable.meets(min(entry.Begin, end-1), end): // deleted rows are kept with the snapshot that last had them
			err = s.found(Dead{key: strings.Clone(it.Key()), file: Use{id, entry.Number}})
		}
		if err != nil {
			return err
		}
	}
	if it.Err() != nil {
		return it.Err()
	}
	return s.states(ctx, id)
}

func (s *deadSearch) states(ctx context.Context, id uint64) error {
	definitions := map[int64]bool{}
	var dropped string
	until := int64(math.MaxInt64)
	for item, err := range scan[records.Table](ctx, s.kv, tableKey(id, statePart), "") {
		since, key := readDescending(item.suffix), tableKey(id, statePart)+item.suffix
		switch {
		case err != nil:
		case until == math.MaxInt64 && item.record.Dropped && !s.shown.meets(since-1, since+1):
			dropped = key
		case s.shown.meets(since, until) || item.record.Dropped:
			definitions[item.record.Definition], definitions[item.record.ColumnsChanged] = true, true
		default:
			err = s.dead(key)
		}
		if until = since; err != nil {
			return err
		}
	}
	prefix := tableKey(id, definitionPart)
	err := s.eachKey(ctx, prefix, lsm.PrefixEnd(prefix), func(key string) bool { return !definitions[readAscending(lastNumber(key))] })
	if err != nil || dropped == "" || len(definitions) > 0 {
		return err
	}
	if err := s.eachKey(ctx, tableKey(id, producerPart), lsm.PrefixEnd(tableKey(id, adoptionPart)), func(string) bool { return true }); err != nil {
		return err
	}
	return s.dead(dropped)
}

// Bury deletes a dead record. It returns the objects that the last file to use them went with, and
// that gc may delete: one that rlfs wrote loses its record, and a registered one is condemned.
func (t *Txn) Bury(ctx context.Context, dead Dead) (freed []NamedObject, err error) {
	if dead.receipt != nil {
		if now, err := get[records.Receipt](ctx, t.kv, dead.key); err != nil || now.GetMicros() != dead.receipt.Micros {
			return nil, err
		}
	}
	if _, found, err := t.kv.Get(ctx, dead.key); err != nil || !found {
		return nil, err
	}
	if t.batch.Delete(dead.key); !dead.IsFile() {
		return nil, nil
	}
	t.Head.RetentionChanges++
	file, err := t.File(ctx, dead.file.Table, dead.file.File)
	if err != nil {
		return nil, err
	}
	for _, part := range []string{filePart, statsPart, layoutPart} {
		key := tableKey(dead.file.Table, part) + ascending(dead.file.File)
		if _, found, err := t.kv.Get(ctx, key); err != nil {
			return nil, err
		} else if found { // a delete of what was never there would leave a tombstone
			t.batch.Delete(key)
		}
	}
	for _, use := range file.Objects {
		t.batch.Delete(useKey(use.Name, dead.file))
		if object, err := t.releaseObject(ctx, use.Name); err != nil {
			return nil, err
		} else if object.GetOwned() {
			freed = append(freed, NamedObject{use.Name, object})
		}
	}
	return freed, nil
}

// releaseObject returns an object's record if no file uses it any more.
func (t *Txn) releaseObject(ctx context.Context, name string) (*records.Object, error) {
	if uses, err := t.Uses(ctx, name, 1); err != nil || len(uses) > 0 {
		return nil, err
	}
	object, err := t.Object(ctx, name)
	if err != nil || object == nil {
		return nil, err
	}
	if object.Owned && object.Version != "" {
		object.Condemned = true
		t.put(objectKey(name, objectPart), object)
		return object, nil
	}
	prefix := objectKey(name, "")
	it := t.frozen().kv.Scan(ctx, prefix, lsm.PrefixEnd(prefix))
	for it.Next() {
		t.batch.Delete(strings.Clone(it.Key()))
	}
	return object, it.Err()
}

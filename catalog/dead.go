package catalog

import (
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/rlfs/rlfs/internal/records"
)

// ReceiptLife is how long an idempotency key is remembered.
const ReceiptLife = 7 * 24 * time.Hour

// Dead is a record that no kept snapshot needs. An expired snapshot is never readable again, so what
// is dead in one state of the catalog is dead in every later one.
type Dead struct {
	key string
	// file is set if the key is an ended file's entry, or the record of a file that a branch added.
	file Use
	// receipt is set if the key is a receipt's, which a later request may have written again.
	receipt *ReceiptRecord
}

// IsFile reports whether the record is a file's.
func (d Dead) IsFile() bool { return d.file != Use{} }

// span is a range of snapshots, both ends included.
type span struct{ first, last int64 }

type spans []span

// meets reports whether any of the snapshots from begin up to, but not including, end is in a span.
func (all spans) meets(begin, end int64) bool {
	return slices.ContainsFunc(all, func(s span) bool { return begin <= s.last && s.first < end })
}

// from leaves out the snapshots before one.
func (all spans) from(first int64) (rest spans) {
	for _, s := range all {
		if s.last >= first {
			rest = append(rest, span{first: max(s.first, first), last: s.last})
		}
	}
	return rest
}

func (all spans) contains(n int64) bool { return all.meets(n, n+1) }

type deadSearch struct {
	*Catalog
	// readable are the snapshots that are kept, or in their grace period.
	readable spans
	// shown are those, and the ones that their histories list.
	shown spans
	// held has, by table, the snapshots of its own expiries that are in their grace period.
	held map[uint64]spans
	// bases are those of the branches, which need every table there.
	bases spans
	found func(Dead) error
}

// EachDead calls found for each record that has been needless since cutoff.
func (c *Catalog) EachDead(ctx context.Context, cutoff, now time.Time, found func(Dead) error) error {
	search := deadSearch{Catalog: c, found: found, held: map[uint64]spans{}}
	if err := search.findBases(ctx, cutoff); err != nil {
		return err
	}
	if err := search.findReadable(ctx, cutoff); err != nil {
		return err
	}
	if err := search.findShown(ctx); err != nil {
		return err
	}

	for id := uint64(1); id < c.Head.NextId; id++ {
		if err := search.deadFiles(ctx, id); err != nil {
			return err
		}
		if err := search.deadTableRecords(ctx, id); err != nil {
			return err
		}
	}

	if err := search.deadReceipts(ctx, now); err != nil {
		return err
	}
	if err := search.deadNames(ctx, schemaPrefix); err != nil {
		return err
	}
	if err := search.deadNames(ctx, namePrefix); err != nil {
		return err
	}
	if err := search.deadSnapshots(ctx); err != nil {
		return err
	}
	return search.deadTimes(ctx)
}

// report hands a dead key over. It copies it, since an iterator's key would keep its whole block in memory.
func (s *deadSearch) report(key string) error { return s.found(Dead{key: strings.Clone(key)}) }

// reportWhere reports those of an iterator's keys that isDead picks.
func (s *deadSearch) reportWhere(it cursor, isDead func(key string) bool) error {
	for it.Next() {
		if !isDead(it.Key()) {
			continue
		}
		if err := s.report(it.Key()); err != nil {
			return err
		}
	}
	return it.Err()
}

// findReadable sets readable. On the way it reports the releases whose grace period is over.
func (s *deadSearch) findReadable(ctx context.Context, cutoff time.Time) error {
	s.readable = append(spans{{first: s.Head.Oldest, last: math.MaxInt64}}, s.bases...)

	tagged, err := s.tagged(ctx)
	if err != nil {
		return err
	}
	for _, n := range tagged {
		s.readable = append(s.readable, span{first: n, last: n})
	}

	for item, err := range scan[records.Release](ctx, s.kv, releasePrefix, "") {
		if err != nil {
			return err
		}
		released := span{first: item.record.First, last: item.record.Last}
		switch table := item.record.Table; {
		case readAscending(item.suffix) <= cutoff.UnixMicro():
			if err := s.report(releasePrefix + item.suffix); err != nil {
				return err
			}
		case table != 0:
			s.held[table] = append(s.held[table], released)
		default:
			s.readable = append(s.readable, released)
		}
	}
	return nil
}

// findShown sets shown. A snapshot's history goes back to what was the oldest snapshot when it was made.
func (s *deadSearch) findShown(ctx context.Context) error {
	for _, base := range s.bases { // publishing asks what the main line has done since
		s.shown = append(s.shown, span{first: base.first, last: math.MaxInt64})
	}

	for _, readable := range s.readable {
		earliest, err := first[SnapshotRecord](ctx, s.kv, snapshotPrefix, ascending(readable.first))
		if err != nil {
			return err
		}
		s.shown = append(s.shown, span{first: min(readable.first, earliest.record.GetOldest()), last: readable.last})
	}
	return nil
}

func (s *deadSearch) deadReceipts(ctx context.Context, now time.Time) error {
	for item, err := range scan[ReceiptRecord](ctx, s.kv, receiptPrefix, "") {
		if err != nil {
			return err
		}
		if now.Sub(time.UnixMicro(item.record.Micros)) <= ReceiptLife {
			continue
		}
		if err := s.found(Dead{key: receiptPrefix + item.suffix, receipt: item.record}); err != nil {
			return err
		}
	}
	return nil
}

func (s *deadSearch) deadNames(ctx context.Context, prefix string) error {
	for item, err := range scan[NameRecord](ctx, s.kv, prefix, "") {
		if err != nil {
			return err
		}
		name := nameOf(item)
		if name.End == 0 || s.readable.meets(name.Begin, name.End) {
			continue
		}
		if err := s.report(prefix + item.suffix); err != nil {
			return err
		}
	}
	return nil
}

func (s *deadSearch) deadSnapshots(ctx context.Context) error {
	beforeOldest := s.kv.Scan(ctx, snapshotPrefix, snapshotKey(s.Head.Oldest))
	return s.reportWhere(beforeOldest, func(key string) bool { return !s.shown.contains(readAscending(lastNumber(key))) })
}

// deadTimes reports the keys that find unreadable snapshots by their times. It spares the one just after a
// readable snapshot, or else a later instant would resolve to that readable one.
func (s *deadSearch) deadTimes(ctx context.Context) error {
	// The keys run from new to old, so the fate of one is known only at the next.
	var undecided string
	it := s.under(ctx, timePrefix)
	for it.Next() {
		if s.readable.contains(snapshotOfTimeKey(it.Key())) {
			undecided = ""
			continue
		}
		if undecided != "" {
			if err := s.report(undecided); err != nil {
				return err
			}
		}
		undecided = it.Key()
	}
	if it.Err() != nil {
		return it.Err()
	}

	if undecided == "" {
		return nil
	}
	return s.report(undecided)
}

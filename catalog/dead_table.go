package catalog

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/internal/storage/lsm"
)

// deadFiles reports the ended files of a table that no readable snapshot has.
func (s *deadSearch) deadFiles(ctx context.Context, table uint64) error {
	expiry, err := s.TableExpiry(ctx, table)
	if err != nil {
		return err
	}
	readable := slices.Concat(s.readable.from(expiry), s.held[table], s.bases)

	prefix := tableKey(table, endedPart)
	afterLevel := len(prefix) + 1

	it := s.under(ctx, prefix)
	for it.Next() {
		key := it.Key()
		entry, _, err := decodeEntry(key, it.Value())
		if err != nil {
			return err
		}

		end := readAscending(key[afterLevel:])
		if end > max(s.Head.Oldest, expiry) { // and so did the rest of this level
			it.Seek(lsm.PrefixEnd(key[:afterLevel]))
			continue
		}
		// A file that is only in the feed begins and ends at once. It is kept with the snapshot before.
		begin := min(entry.Begin, end-1)
		if readable.meets(begin, end) {
			continue
		}

		if err := s.found(Dead{key: strings.Clone(key), file: Use{Table: table, File: entry.Number}}); err != nil {
			return err
		}
	}
	return it.Err()
}

// deadTableRecords reports a table's dead states and definitions and, once nothing shows the table, all its other records.
func (s *deadSearch) deadTableRecords(ctx context.Context, table uint64) error {
	needed, finalDrop, err := s.deadStates(ctx, table)
	if err != nil {
		return err
	}

	definitions := s.under(ctx, tableKey(table, definitionPart))
	err = s.reportWhere(definitions, func(key string) bool { return !needed[readAscending(lastNumber(key))] })
	if err != nil {
		return err
	}

	if finalDrop == "" || len(needed) > 0 {
		return nil
	}
	producersAndAdoptions := s.kv.Scan(ctx, tableKey(table, producerPart), lsm.PrefixEnd(tableKey(table, adoptionPart)))
	if err := s.reportWhere(producersAndAdoptions, func(string) bool { return true }); err != nil {
		return err
	}
	if err := s.reportWhere(s.under(ctx, expiryKey(table)), func(string) bool { return true }); err != nil {
		return err
	}
	return s.report(finalDrop)
}

// deadStates reports the states of a table that no shown snapshot has, and returns the definitions that the others need.
//
// A state that says "dropped" stays while an earlier one does, or the table would seem to go on. If the latest state is a drop
// that no history shows, its key is returned as finalDrop, to be reported once it is all that is left.
func (s *deadSearch) deadStates(ctx context.Context, table uint64) (needed map[int64]bool, finalDrop string, err error) {
	needed = map[int64]bool{}
	prefix := tableKey(table, statePart)
	until := int64(math.MaxInt64) // where the state in hand ends
	for item, err := range scan[TableRecord](ctx, s.kv, prefix, "") {
		if err != nil {
			return nil, "", err
		}
		state := item.record
		since := readDescending(item.suffix)
		isLatest := until == math.MaxInt64
		mayBeRestored := s.bases.meets(since, until) // on a branch, which then uses its definition

		switch {
		case isLatest && state.Dropped && !mayBeRestored && !s.shown.meets(since-1, since+1):
			finalDrop = prefix + item.suffix
		case state.Dropped || s.shown.meets(since, until):
			needed[state.Definition] = true
			needed[state.ColumnsChanged] = true
		default:
			if err := s.report(prefix + item.suffix); err != nil {
				return nil, "", err
			}
		}
		until = since
	}
	return needed, finalDrop, nil
}

package catalog

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/internal/storage/lsm"
)

// FileID names a file for good. Its number gives the order of commits within a root, and its nonce
// keeps it apart from the files of other roots, and of other lives of a root that was restored.
type FileID struct{ Number, Nonce uint64 }

// FileSuffix ends the name of every data file.
const FileSuffix = ".parquet"

const fileNameLength = 10 + 1 + 16 + len(FileSuffix)

// String is the file's name in a listing.
func (id FileID) String() string {
	const digits = "0123456789abcdef"
	name := []byte("0000000000-0000000000000000" + FileSuffix)
	for i := range 10 {
		name[9-i] = digits[id.Number>>(4*i)&0xf]
	}
	for i := range 16 {
		name[26-i] = digits[id.Nonce>>(4*i)&0xf]
	}
	return string(name)
}

// ParseFileID undoes String.
func ParseFileID(name string) (id FileID, ok bool) {
	number, nonce, _ := strings.Cut(strings.TrimSuffix(name, FileSuffix), "-")
	id.Number, _ = strconv.ParseUint(number, 16, 64)
	id.Nonce, _ = strconv.ParseUint(nonce, 16, 64)
	return id, len(name) == fileNameLength && id.String() == name
}

// Entry is what a listing knows of a file.
type Entry struct {
	FileID
	Begin, Micros, Size, Rows int64
}

// EntryOf is the entry of a file's record.
func EntryOf(number uint64, file *records.File) Entry {
	return Entry{FileID{number, file.Nonce}, file.Begin, file.Micros, file.Size, file.Rows}
}

// encode writes the nonce, four varints, and a byte that says whether the file's end deleted its rows.
// It is not a protobuf because a listing decodes a million of them.
func (e Entry) encode(rowsDeleted bool) []byte {
	out := binary.BigEndian.AppendUint64(make([]byte, 0, 32), e.Nonce)
	for _, n := range []int64{e.Begin, e.Micros, e.Size, e.Rows} {
		out = binary.AppendVarint(out, n)
	}
	if rowsDeleted {
		return append(out, 1)
	}
	return append(out, 0)
}

func decodeEntry(key string, value []byte) (e Entry, rowsDeleted bool, err error) {
	e.Number = uint64(readAscending(lastNumber(key)))
	if len(value) > numberSize {
		e.Nonce, value = binary.BigEndian.Uint64(value), value[numberSize:]
		for _, field := range []*int64{&e.Begin, &e.Micros, &e.Size, &e.Rows} {
			n, size := binary.Varint(value)
			if size <= 0 {
				value = nil
				break
			}
			*field, value = n, value[size:]
		}
		if len(value) > 0 {
			return e, value[0] == 1, nil
		}
	}
	return e, false, broken("the entry at key %q cannot be decoded", key)
}

func byNumber(a, b Entry) int { return cmp.Compare(a.Number, b.Number) }

// Files lists a table in one of its states, in the order of commits.
func (c *Catalog) Files(ctx context.Context, table *Table) ([]Entry, error) {
	entries := make([]Entry, 0, min(max(table.Files, 0), 1<<22))
	var ended []Entry
	var group errgroup.Group
	group.Go(func() error {
		latest, err := c.Table(ctx, table.ID, math.MaxInt64)
		if err != nil || latest == nil || latest.FilesChanged <= table.Since {
			return err
		}
		n := table.Since
		ended, err = c.ended(ctx, table.ID, n, func(level int) int64 { return (n>>level + 1) << level },
			func(e Entry, _ bool) (keep, skipRest bool) { return e.Begin <= n, e.Begin > n })
		return err
	})
	prefix := tableKey(table.ID, livePart)
	it := c.kv.Scan(ctx, prefix, prefix+ascending(table.NextFile))
	var err error
	for err == nil && it.Next() {
		var entry Entry
		entry, _, err = decodeEntry(it.Key(), it.Value())
		entries = append(entries, entry)
	}
	if err = cmp.Or(err, it.Err(), group.Wait()); err != nil {
		return nil, err
	}
	if len(ended) > 0 {
		entries = append(entries, ended...)
		slices.SortFunc(entries, byNumber)
	}
	if int64(len(entries)) != table.Files {
		return nil, broken("table %s lists %d files at snapshot %d, not the %d on record", table.FullName(), len(entries), table.Since, table.Files)
	}
	return entries, nil
}

// ended reads, side by side, each level's files that ended after one snapshot and no later than
// another. Files with one end are in the order of their beginnings, so judge can skip the rest of them.
func (c *Catalog) ended(ctx context.Context, table uint64, after int64, upTo func(level int) int64, judge func(e Entry, rowsDeleted bool) (keep, skipRest bool)) ([]Entry, error) {
	found := make([][]Entry, bits.Len64(uint64(c.newest()+1))+1)
	var group errgroup.Group
	for level := range found {
		group.Go(func() error {
			it := c.kv.Scan(ctx, endedKey(table, level, after+1), endedKey(table, level, upTo(level)+1))
			for it.Next() {
				entry, rowsDeleted, err := decodeEntry(it.Key(), it.Value())
				if err != nil {
					return err
				}
				if keep, skipRest := judge(entry, rowsDeleted); keep {
					found[level] = append(found[level], entry)
				} else if skipRest {
					it.Seek(lsm.PrefixEnd(it.Key()[:len(it.Key())-numberSize]))
				}
			}
			return it.Err()
		})
	}
	err := group.Wait()
	return slices.Concat(found...), err
}

// ErrGone marks a file whose record gc has deleted.
var ErrGone = errors.New("its snapshots have expired and gc has deleted it")

// File returns a file's record, whatever snapshots it is in.
func (c *Catalog) File(ctx context.Context, table, number uint64) (*records.File, error) {
	file, err := get[records.File](ctx, c.kv, tableKey(table, filePart)+ascending(number))
	if err == nil && file == nil {
		err = gone(number)
	}
	return file, err
}

func gone(number uint64) error { return fmt.Errorf("file %010x: %w", number, ErrGone) }

// Layout returns where a file's chunks are, or nil for a small file.
func (c *Catalog) Layout(ctx context.Context, table, number uint64) (*records.Layout, error) {
	return get[records.Layout](ctx, c.kv, tableKey(table, layoutPart)+ascending(number))
}

// EachFile calls visit with the record of each entry. The entries must be in order.
func (c *Catalog) EachFile(ctx context.Context, table uint64, entries []Entry, visit func(int, *records.File) error) error {
	return each(ctx, c.kv, tableKey(table, filePart), len(entries), func(i int) uint64 { return entries[i].Number }, func(i int, file *records.File) error {
		if file == nil {
			return gone(entries[i].Number)
		}
		return visit(i, file)
	})
}

// EachStats calls visit with the stats of each entry, which may be nil. The entries must be in order.
func (c *Catalog) EachStats(ctx context.Context, table uint64, entries []Entry, visit func(int, *records.Stats) error) error {
	return each(ctx, c.kv, tableKey(table, statsPart), len(entries), func(i int) uint64 { return entries[i].Number }, visit)
}

// EachLayout calls visit with the layout of each entry, which may be nil. The entries must be in order.
func (c *Catalog) EachLayout(ctx context.Context, table uint64, entries []Entry, visit func(int, *records.Layout) error) error {
	return each(ctx, c.kv, tableKey(table, layoutPart), len(entries), func(i int) uint64 { return entries[i].Number }, visit)
}

// each reads the records of ascending numbers in one scan, which reads ahead where they are close
// and jumps where they are not. A missing record is nil.
func each[R any, P record[R]](ctx context.Context, kv *lsm.View, prefix string, count int, number func(int) uint64, visit func(int, P) error) error {
	const worthASeek = 64
	if count == 0 {
		return nil
	}
	it := kv.Scan(ctx, prefix+ascending(number(0)), prefix+ascending(number(count-1))+"\x00")
	more := it.Next()
	for i := range count {
		key := prefix + ascending(number(i))
		for steps := 0; more && it.Key() < key; steps++ {
			if steps == worthASeek {
				it.Seek(key)
			}
			more = it.Next()
		}
		var message P
		err := it.Err()
		if more && it.Key() == key {
			message, err = decode[R, P](key, it.Value())
		}
		if err == nil {
			err = visit(i, message)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

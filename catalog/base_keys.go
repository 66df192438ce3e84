package catalog

import (
	"context"
	"slices"
	"sort"

	"google.golang.org/protobuf/proto"

	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/internal/storage/lsm"
)

// baseKeys are the main line's keys as they were when a branch's base was its head. What began later is hidden, and what
// ended later has no end. Records that have no history, such as a producer's position, are as they are now.
type baseKeys struct {
	main   *Catalog
	branch *BranchRecord
}

func (b baseKeys) Scan(ctx context.Context, from, end string) cursor {
	rewound := &rewinding{cursor: b.main.kv.Scan(ctx, from, end), baseKeys: b}
	if part, _ := splitTableKey(from); part != livePart {
		return rewound
	}
	return &overlay{upper: side{cursor: b.endedSince(ctx, from, end)}, lower: side{cursor: rewound}}
}

// endedSince returns, as live entries, those of the base's files in a range that the main line has ended since.
func (b baseKeys) endedSince(ctx context.Context, from, end string) *entryCursor {
	table := tableOfKey(from)
	entries, err := b.main.filesEndedSince(ctx, &Table{ID: table, Since: b.branch.Base})

	entries = slices.DeleteFunc(entries, func(e Entry) bool {
		key := fileKey(table, livePart, e.Number)
		return key < from || key >= end
	})
	slices.SortFunc(entries, byNumber)
	return &entryCursor{table: table, rest: entries, err: err}
}

// entryCursor walks some entries as the upper side of an overlay.
type entryCursor struct {
	table   uint64
	current Entry
	rest    []Entry
	err     error
}

func (c *entryCursor) Next() bool {
	if len(c.rest) == 0 {
		return false
	}
	c.current = c.rest[0]
	c.rest = c.rest[1:]
	return true
}

func (c *entryCursor) Seek(key string) {
	c.rest = c.rest[sort.Search(len(c.rest), func(i int) bool { return fileKey(c.table, livePart, c.rest[i].Number) >= key }):]
}

func (c *entryCursor) Key() string   { return fileKey(c.table, livePart, c.current.Number) }
func (c *entryCursor) Value() []byte { return mark(c.current.encode(false)) }
func (c *entryCursor) Err() error    { return c.err }

// rewinding walks the main line's keys, less those that are later than the base.
type rewinding struct {
	cursor
	baseKeys
	value []byte
	err   error
}

// rewound is what one of the main line's keys was at the base.
type rewound struct {
	value []byte
	// skipTo is set if there was no such key. It is the next that there may have been.
	skipTo string
}

func (r *rewinding) Next() bool {
	for r.err == nil && r.cursor.Next() {
		var then rewound
		then, r.err = r.rewind(r.Key(), r.cursor.Value())
		if then.skipTo == "" {
			r.value = then.value
			return r.err == nil
		}
		r.Seek(then.skipTo)
	}
	return false
}

func (r *rewinding) Value() []byte { return r.value }

func (r *rewinding) Err() error {
	if r.err != nil {
		return r.err
	}
	return r.cursor.Err()
}

// hideIfLater hides a value whose snapshot is later than the base, and keeps any other as it is.
func (b baseKeys) hideIfLater(snapshot int64, skipTo string, value []byte) (rewound, error) {
	if snapshot > b.branch.Base {
		return rewound{skipTo: skipTo}, nil
	}
	return rewound{value: value}, nil
}

func encodeRewound(record proto.Message) (rewound, error) {
	value, err := proto.Marshal(record)
	return rewound{value: value}, err
}

func (b baseKeys) rewind(key string, value []byte) (rewound, error) {
	switch key[:1] {
	case schemaPrefix, namePrefix:
		return b.rewindName(key, value)
	case tablePrefix:
		return b.rewindTablePart(key, value)
	case snapshotPrefix:
		return b.hideIfLater(readAscending(lastNumber(key)), lsm.PrefixEnd(snapshotPrefix), value)
	case timePrefix:
		return b.hideIfLater(snapshotOfTimeKey(key), max(timeKey(b.branch.BaseMicros, b.branch.Base), key+"\x00"), value)
	case tagPrefix, taggedPrefix:
		tag, err := decode[TagRecord](key, value)
		if err != nil {
			return rewound{}, err
		}
		return b.hideIfLater(tag.Snapshot, key+"\x00", value)
	case expiryPrefix:
		expiry, err := decode[records.TableExpiry](key, value)
		if err != nil {
			return rewound{}, err
		}
		return encodeRewound(&records.TableExpiry{Oldest: min(expiry.Oldest, b.branch.Base)})
	}
	return rewound{value: value}, nil
}

func (b baseKeys) rewindName(key string, value []byte) (rewound, error) {
	if readDescending(lastNumber(key)) > b.branch.Base {
		return rewound{skipTo: withoutLastNumber(key) + descending(b.branch.Base)}, nil
	}

	name, err := decode[NameRecord](key, value)
	if err != nil || name.End <= b.branch.Base {
		return rewound{value: value}, err
	}
	name.End = 0
	return encodeRewound(name)
}

// rewindTablePart leaves layouts and stats alone. Those are only looked up by the numbers of files that were listed.
func (b baseKeys) rewindTablePart(key string, value []byte) (rewound, error) {
	part, prefix := splitTableKey(key)
	switch part {
	case statePart:
		return b.hideIfLater(readDescending(lastNumber(key)), prefix+descending(b.branch.Base), value)
	case definitionPart:
		return b.hideIfLater(readAscending(lastNumber(key)), lsm.PrefixEnd(prefix), value)
	case endedPart:
		afterLevel := min(len(prefix)+1, len(key))
		return b.hideIfLater(readAscending(key[afterLevel:]), lsm.PrefixEnd(key[:afterLevel]), value)
	case filePart:
		return b.rewindFile(key, prefix, value)
	case livePart:
		entry, _, err := decodeEntry(key, value)
		if err != nil {
			return rewound{}, err
		}
		return b.hideIfLater(entry.Begin, lsm.PrefixEnd(prefix), value)
	case adoptionPart:
		adoption, err := decode[AdoptionRecord](key, value)
		if err != nil {
			return rewound{}, err
		}
		return b.hideIfLater(adoption.Snapshot, key+"\x00", value)
	}
	return rewound{value: value}, nil
}

func (b baseKeys) rewindFile(key, prefix string, value []byte) (rewound, error) {
	file, err := decode[FileRecord](key, value)
	if err != nil {
		return rewound{}, err
	}
	if file.Begin > b.branch.Base || file.End <= b.branch.Base {
		return b.hideIfLater(file.Begin, lsm.PrefixEnd(prefix), value)
	}

	file.End = 0
	return encodeRewound(file)
}

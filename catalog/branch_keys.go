package catalog

import (
	"context"
	"strings"
)

// The first byte of a value that a branch stores.
const (
	markDeleted = 0 // it hides the main line's value
	markPresent = 1
)

// isShared reports whether a key is one that branches have in common with the main line.
func isShared(key string) bool { return strings.HasPrefix(key, objectPrefix) }

// branchKeys are those that a branch has changed, over those of its base.
type branchKeys struct {
	id     uint64
	stored keySpace
	base   baseKeys
}

func (b branchKeys) Get(ctx context.Context, key string) ([]byte, bool, error) {
	it := b.Scan(ctx, key, key+"\x00")
	if !it.Next() {
		return nil, false, it.Err()
	}
	return it.Value(), true, nil
}

// Scan takes a range of keys that all have one first byte.
func (b branchKeys) Scan(ctx context.Context, from, end string) cursor {
	if isShared(from) {
		return b.stored.Scan(ctx, from, end)
	}
	own := ownCursor{cursor: b.stored.Scan(ctx, branchKey(b.id, from), branchKey(b.id, end)), prefix: branchKey(b.id, "")}
	return &overlay{upper: side{cursor: own}, lower: side{cursor: b.base.Scan(ctx, from, end)}}
}

// ownCursor walks a branch's own keys under their plain names. The values keep their marks.
type ownCursor struct {
	cursor
	prefix string
}

func (c ownCursor) Key() string     { return c.cursor.Key()[len(c.prefix):] }
func (c ownCursor) Seek(key string) { c.cursor.Seek(c.prefix + key) }

// overlay walks two cursors as one. The upper one's values have marks, and it wins where both have a key.
type overlay struct {
	upper, lower side
	key          string
	value        []byte
}

// side is a cursor that has been read one key ahead.
type side struct {
	cursor
	// isAhead is set once it has moved to a key that the overlay has not yet passed, and hasKey unless it ran out instead.
	isAhead, hasKey bool
}

func (s *side) lookAhead() {
	if !s.isAhead {
		s.hasKey = s.Next()
		s.isAhead = true
	}
}

func (o *overlay) Next() bool {
	for {
		o.upper.lookAhead()
		o.lower.lookAhead()
		if o.Err() != nil || !o.upper.hasKey && !o.lower.hasKey {
			return false
		}

		isLowerFirst := !o.upper.hasKey || o.lower.hasKey && o.lower.Key() < o.upper.Key()
		if isLowerFirst {
			o.key = o.lower.Key()
			o.value = o.lower.Value()
			o.lower.isAhead = false
			return true
		}

		o.key = o.upper.Key()
		o.upper.isAhead = false
		if o.lower.hasKey && o.lower.Key() == o.key {
			o.lower.isAhead = false
		}
		value, isPresent := unmark(o.upper.Value())
		if isPresent {
			o.value = value
			return true
		}
	}
}

// Seek only moves forward, so a side that is past the key already stays where it is.
func (o *overlay) Seek(key string) {
	for _, s := range []*side{&o.upper, &o.lower} {
		isPast := s.isAhead && (!s.hasKey || s.Key() >= key)
		if !isPast {
			s.Seek(key)
			s.isAhead = false
		}
	}
}

func (o *overlay) Key() string   { return o.key }
func (o *overlay) Value() []byte { return o.value }

func (o *overlay) Err() error {
	if err := o.upper.Err(); err != nil {
		return err
	}
	return o.lower.Err()
}

func mark(value []byte) []byte { return append([]byte{markPresent}, value...) }

func unmark(marked []byte) (value []byte, isPresent bool) {
	if len(marked) == 0 || marked[0] == markDeleted {
		return nil, false
	}
	return marked[1:], true
}

// branchWriter changes branchKeys.
type branchWriter struct {
	id     uint64
	stored *Batch
}

func (w branchWriter) Put(key string, value []byte) {
	if isShared(key) {
		w.stored.Put(key, value)
		return
	}
	w.stored.Put(branchKey(w.id, key), mark(value))
}

func (w branchWriter) Insert(key string, value []byte) {
	if isShared(key) {
		w.stored.Insert(key, value)
		return
	}
	w.Put(key, value) // the stored key may have a mark that says it is deleted
}

// Delete is never asked of a shared key, since only gc deletes those.
func (w branchWriter) Delete(key string) { w.stored.Put(branchKey(w.id, key), []byte{markDeleted}) }

// eachKeyOf visits the stored keys of a branch. For the record of a file that the branch added, it also gives that.
func (c *Catalog) eachKeyOf(ctx context.Context, branch *BranchRecord, visit func(stored string, id Use, added *FileRecord) error) error {
	prefix := branchKey(branch.Id, "")
	it := c.under(ctx, prefix)
	for it.Next() {
		id, added, err := addedFile(branch, it.Key()[len(prefix):], it.Value())
		if err != nil {
			return err
		}
		if err := visit(it.Key(), id, added); err != nil {
			return err
		}
	}
	return it.Err()
}

// addedFile returns nil for any other record, such as the branch's copy of a file of the main line's that it has ended.
func addedFile(branch *BranchRecord, key string, marked []byte) (Use, *FileRecord, error) {
	part, _ := splitTableKey(key)
	value, isPresent := unmark(marked)
	if part != filePart || !isPresent {
		return Use{}, nil, nil
	}

	file, err := decode[FileRecord](key, value)
	if err != nil || file.Begin <= branch.Base {
		return Use{}, nil, err
	}
	return Use{Table: tableOfKey(key), File: readUnsigned(lastNumber(key)), Branch: branch.Id}, file, nil
}

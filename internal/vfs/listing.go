package vfs

import (
	"context"
	"iter"
	"slices"
	"sort"
	"strings"
)

// Listing is one state of a directory.
type Listing struct {
	// Version is equal for two states of a directory only if they have the same entries.
	Version Version
	// Entries may be costly. A front that remembers this Version does not call it.
	Entries func(context.Context) (Entries, error)
}

// Entries are a directory's, by position. Each is made only when it is asked for, since there may be millions.
type Entries struct {
	Len int
	At  func(int) Entry
	// Runs, if set, cuts the entries into stretches of these lengths, each of which is in the order of
	// its names. From then needs to make only the entries that it gives.
	Runs []int
}

// Entry is a name in a listing. Only a Data comes with its node; the others are looked up if needed.
// A link that is listed leads to a directory.
type Entry struct {
	Name string
	Type Type
	Data *Data
}

// Type is what a listing says of an entry.
type Type int

// The types.
const (
	File Type = iota
	Directory
	Symlink
)

// EntriesOf returns the entries of a slice, which must not change afterwards.
func EntriesOf(entries []Entry) Entries {
	return Entries{Len: len(entries), At: func(i int) Entry { return entries[i] }}
}

// From gives the entries in the byte order of their names, leaving out those that come before a name.
func (e Entries) From(name string) iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		cursors := e.inRuns().cursorsFrom(name)
		for len(cursors) > 0 {
			least := leastCursor(cursors)
			if !yield(cursors[least].entry) {
				return
			}
			if !cursors[least].advance() {
				cursors = slices.Delete(cursors, least, least+1)
			}
		}
	}
}

// inRuns sorts the entries into one run, unless they are in runs already.
func (e Entries) inRuns() Entries {
	if e.Runs != nil {
		return e
	}

	all := make([]Entry, e.Len)
	for i := range all {
		all[i] = e.At(i)
	}
	slices.SortFunc(all, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })

	sorted := EntriesOf(all)
	sorted.Runs = []int{len(all)}
	return sorted
}

// cursorsFrom returns a cursor for each run that has entries from a name on.
func (e Entries) cursorsFrom(name string) []cursor {
	var cursors []cursor
	start := 0
	for _, length := range e.Runs {
		skipped := sort.Search(length, func(i int) bool { return e.At(start+i).Name >= name })
		run := cursor{at: e.At, next: start + skipped, end: start + length}
		if run.advance() {
			cursors = append(cursors, run)
		}
		start += length
	}
	return cursors
}

// cursor stands on one entry of a run.
type cursor struct {
	entry     Entry
	at        func(int) Entry
	next, end int
}

// advance moves to the run's next entry, and reports whether there is one.
func (c *cursor) advance() bool {
	if c.next == c.end {
		return false
	}
	c.entry = c.at(c.next)
	c.next++
	return true
}

func leastCursor(cursors []cursor) int {
	least := 0
	for i := range cursors {
		if cursors[i].entry.Name < cursors[least].entry.Name {
			least = i
		}
	}
	return least
}

package snapshots

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/rlfs/rlfs/catalog"
)

// A root's file is named by its number, which gives the order of commits. A mirror's numbers depend on where it began, so
// its files are named by the second in which the source's file was written, and by a nonce that follows from what they
// hold. Their names are then the same in every mirror, but in another order than their numbers.

// NameOf returns what names one of the table's files.
func (d *TableData) NameOf(entry catalog.Entry) catalog.FileID {
	if d.root.mirror == nil {
		return entry.FileID
	}

	const lastSecond = 1<<40 - 1 // the most that a name has digits for. Zero stands for the file of no rows.
	id := catalog.FileID{Number: uint64(min(max(entry.Micros/1e6, 1), lastSecond)), Nonce: entry.Nonce}
	if d.root.roots.Options.Union { // where two sources may have files that look alike
		id.Nonce ^= xxhash.Sum64String(d.root.Name)
	}
	return id
}

func compareIDs(a, b catalog.FileID) int {
	return cmp.Or(cmp.Compare(a.Number, b.Number), cmp.Compare(a.Nonce, b.Nonce))
}

// orderKey stands for a slice that is never changed.
type orderKey struct {
	first  *catalog.Entry
	length int
}

// InNameOrder takes some of the table's files in the order of their numbers. The result must not be changed.
func (d *TableData) InNameOrder(entries []catalog.Entry) []catalog.Entry {
	if d.root.mirror == nil || len(entries) < 2 {
		return entries
	}
	key := orderKey{first: &entries[0], length: len(entries)}
	if known, isKnown := d.root.roots.remembered.Get(key); isKnown {
		return known.([]catalog.Entry)
	}

	sorted := slices.Clone(entries)
	slices.SortFunc(sorted, func(a, b catalog.Entry) int { return compareIDs(d.NameOf(a), d.NameOf(b)) })
	d.root.roots.remembered.Put(key, sorted, 2*entriesCost(sorted)) // the key keeps the other slice too
	return sorted
}

// PartFile is a file of one of a table's parts. It is plumbing.
type PartFile struct {
	Part *Part
	catalog.Entry
}

// FilesByName gives the files of all the table's parts in the order of their names. It is plumbing.
func (t *Table) FilesByName(ctx context.Context) (iter.Seq[PartFile], error) {
	listing, err := t.Files(ctx)
	if err != nil {
		return nil, err
	}
	data := make([]*TableData, len(t.Parts))
	for i, part := range t.Parts {
		data[i] = part.Data()
	}

	return func(yield func(PartFile) bool) {
		left := make(Listing, len(listing))
		for i, entries := range listing {
			left[i] = data[i].InNameOrder(entries)
		}
		for range listing.Len() {
			part := partWithFirstName(left, data)
			if !yield(PartFile{Part: &t.Parts[part], Entry: left[part][0]}) {
				return
			}
			left[part] = left[part][1:]
		}
	}, nil
}

func partWithFirstName(left Listing, data []*TableData) int {
	first := -1
	for i, entries := range left {
		if len(entries) == 0 {
			continue
		}
		if first < 0 || compareIDs(data[i].NameOf(entries[0]), data[first].NameOf(left[first][0])) < 0 {
			first = i
		}
	}
	return first
}

// position returns where a name is among files that are in the order of their names.
func (d *TableData) position(inOrder []catalog.Entry, name catalog.FileID) (at int, found bool) {
	return slices.BinarySearchFunc(inOrder, name, func(e catalog.Entry, name catalog.FileID) int { return compareIDs(d.NameOf(e), name) })
}

// Find returns the file that has a name, among some that are in the order of their numbers.
func (d *TableData) Find(entries []catalog.Entry, name catalog.FileID) (catalog.Entry, bool) {
	inOrder := d.InNameOrder(entries)
	at, found := d.position(inOrder, name)
	if !found {
		return catalog.Entry{}, false
	}
	return inOrder[at], true
}

// FindMirrored returns the file of a name that a source's table has, or has had in a mirror that is in use. A reader may have
// listed it before later commits. It returns nil if there is none.
func (p Part) FindMirrored(ctx context.Context, name catalog.FileID) (*TableData, catalog.Entry, error) {
	files, err := p.Files(ctx)
	if err != nil {
		return nil, catalog.Entry{}, err
	}
	if entry, found := p.Data().Find(files, name); found {
		return p.Data(), entry, nil
	}

	for _, mirror := range p.version.Mirrors() {
		data := p.Root.member().rootOf(mirror).tableData(p.State.ID)
		ever, err := data.everHad(ctx)
		if errors.Is(err, ErrGone) {
			continue
		}
		if err != nil {
			return nil, catalog.Entry{}, err
		}
		if entry, found := data.Find(ever, name); found {
			return data, entry, nil
		}
	}
	return nil, catalog.Entry{}, nil
}

type everKey struct {
	data *TableData
	head int64
}

// everHad lists the files that the table has at any snapshot of its mirror.
func (d *TableData) everHad(ctx context.Context) ([]catalog.Entry, error) {
	return catalog.Ask(ctx, d.root.Read, func(c *catalog.Catalog) ([]catalog.Entry, error) {
		key := everKey{data: d, head: c.Head.Snapshot}
		return remember(ctx, d.root.roots, key, entriesCost, func() ([]catalog.Entry, error) { return c.FilesEver(ctx, d.table) })
	})
}

package snapshots

import (
	"cmp"
	"context"
	"slices"

	"github.com/rlfs/rlfs/blockcache"
	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/platform/caller"
)

// order returns a listing.
type order = func(context.Context) ([]catalog.Entry, error)

// ordersBudget has room for about ten.
const ordersBudget = 2 << 10

// Expect says which listing readers have been given last, so that the files after one can be fetched ahead. It is plumbing.
func (d *TableData) Expect(order func(context.Context) ([]catalog.Entry, error)) {
	d.orders.Put(0, order, 0)
}

// ExpectOf is Expect for the listing that a context's caller has been given, which then holds for that program whatever
// others are given. It is plumbing.
func (d *TableData) ExpectOf(ctx context.Context, order func(context.Context) ([]catalog.Entry, error)) {
	d.orders.Put(caller.ProgramIn(ctx), order, 0)
	d.Expect(order)
}

// expected returns nil if no listing has been given.
func (d *TableData) expected(ctx context.Context) order {
	if own, hasOwn := d.orders.Get(caller.ProgramIn(ctx)); hasOwn {
		return own
	}
	last, _ := d.orders.Get(0)
	return last
}

// upcoming opens up to count files that follow one in the expected listing. It drops errors, since a reader who needs
// those files will get them.
func (d *TableData) upcoming(ctx context.Context, after uint64, count int) []*blockcache.ScanFile {
	listing := d.expected(ctx)
	if listing == nil {
		return nil
	}
	entries, err := listing(ctx)
	if err != nil {
		return nil
	}
	following := d.following(entries, after, count)

	files, err := d.open(ctx, slices.SortedFunc(slices.Values(following), byNumber))
	if err != nil {
		return nil
	}
	inOrder := make([]*blockcache.ScanFile, len(files))
	for i, entry := range following {
		at, _ := slices.BinarySearchFunc(files, entry.Number, func(f *blockcache.ScanFile, n uint64) int { return cmp.Compare(f.Number, n) })
		inOrder[i] = files[at]
	}
	return inOrder
}

// following returns up to count of some files: those that a listing has after one.
func (d *TableData) following(entries []catalog.Entry, after uint64, count int) []catalog.Entry {
	at, found := findNumber(entries, after)
	if !found {
		return nil
	}
	inOrder := d.InNameOrder(entries)
	at, _ = d.position(inOrder, d.NameOf(entries[at]))
	return inOrder[at+1 : min(at+1+count, len(inOrder))]
}

package catalog

import (
	"context"
	"testing"

	"github.com/rlfs/rlfs/blockcache"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/test/assert"
)

func TestChecksumsAcrossPages(t *testing.T) {
	f := newFixture(t)
	sums := make([]uint32, 2*checksumPage+5)
	for i := range sums {
		sums[i] = uint32(i)
	}
	f.change(func(txn *Txn) { txn.AddObject("big", 1, sums) })
	read := func(_ context.Context, work func(*Catalog) error) error { return work(f.current()) }
	data := NewData(nil, nil, nil, read).WithPending(func(object string) ([]uint32, bool) {
		return []uint32{7, 8, 9}, object == "pending"
	})

	for _, want := range [][]uint32{sums[:1], sums[checksumPage-1 : checksumPage+1], sums[checksumPage:], sums} {
		sameItems(t, "a range", assert.Must(data.Checksums(ctx, "big", int64(want[0]), int64(len(want)))), want)
	}
	assert.Equal(t, "those of a pending object", assert.Must(data.Checksums(ctx, "pending", 1, 2)), []uint32{8, 9})

	_, err := data.Checksums(ctx, "big", 2*checksumPage, 6)
	assert.FailsAs(t, err, ErrDamaged, "big has no checksum for block 8197")
	_, err = data.Checksums(ctx, "other", 0, 1)
	assert.FailsAs(t, err, ErrGone, "other")
}

func TestAdoptions(t *testing.T) {
	f := newFixture(t)
	f.change(func(txn *Txn) {
		for object, snapshot := range map[string]int64{"in/a": 1, "in/b": 2, "in/c": 3, "in/undone": 3, "out/d": 3} {
			txn.SetAdoption(1, object, &AdoptionRecord{Snapshot: snapshot})
		}
		txn.SetAdoption(1, "in/undone", nil)
	})
	c := f.current()
	replacedAt2 := &Table{ID: 1, Table: &TableRecord{AdoptedSince: 2}}

	var listed []string
	for adopted, err := range c.Adoptions(ctx, replacedAt2, "in/") {
		check(err)
		listed = append(listed, adopted.Object)
	}
	assert.Equal(t, "those under in/", listed, []string{"in/b", "in/c"})
	for object, want := range map[string]bool{"in/a": false, "in/b": true, "in/undone": false} {
		assert.Equal(t, "whether it has "+object, assert.Must(c.Adoption(ctx, replacedAt2, object)) != nil, want)
	}
	assert.Equal(t, "those after 1, up to 2", assert.Must(c.AdoptedBetween(ctx, 1, 1, 2)), []string{"in/b"})
}

func TestUnreachable(t *testing.T) {
	for _, test := range []struct {
		what                   string
		objects, allowed, want []string
	}{
		{what: "under the root", objects: []string{"data/a"}},
		{what: "allowed", objects: []string{"/x/y/a"}, allowed: []string{"/x"}},
		{what: "one folder", objects: []string{"/x/y/a", "/x/y/b"}, want: []string{"/x/y"}},
		{what: "Hive folders", objects: []string{"/x/y/k=1/a", "/x/y/k=2/a"}, want: []string{"/x/y"}},
		{what: "neighbours", objects: []string{"/x/y/a", "/x/z/a"}, want: []string{"/x"}},
		{what: "far apart", objects: []string{"/x/y/a", "/z/y/a"}, want: []string{"/x/y", "/z/y"}},
		{what: "a longer name than the allowed", objects: []string{"/x/y/a", "/x/yy/a"}, allowed: []string{"/x/y"}, want: []string{"/x/yy"}},
		{what: "two buckets", objects: []string{"s3://one/a", "s3://two/a"}, want: []string{"s3://one", "s3://two"}},
	} {
		f := newFixture(t)
		f.change(func(txn *Txn) {
			for _, name := range test.objects {
				check(txn.Register(ctx, name, &ObjectRecord{Version: "v"}))
			}
		})
		places := assert.Must(store.OpenPlaces(ctx, assert.Must(store.Parse("/lake")), 0, test.allowed))

		assert.Equal(t, test.what, assert.Must(f.current().Unreachable(ctx, places)), test.want)
		assert.Equal(t, test.what+": whether it is self-contained", f.current().Head.SelfContained, !store.IsOutside(test.objects[0]))
	}
}

func TestFineChecksumsAcrossPages(t *testing.T) {
	const blockSize = blockcache.BlockSize / 4
	const inPage = 4 * checksumPage
	f := newFixture(t)
	fine := FineChecksums{BlockSize: blockSize, Sums: make([]uint32, inPage+5)}
	for i := range fine.Sums {
		fine.Sums[i] = uint32(i)
	}
	f.change(func(txn *Txn) { txn.AddFineObject("big", 1, make([]uint32, checksumPage+2), fine) })

	for _, want := range [][]uint32{fine.Sums[:1], fine.Sums[inPage-1 : inPage+1], fine.Sums} {
		sameItems(t, "a range", assert.Must(f.current().checksums(ctx, "big", blockSize, int64(want[0]), int64(len(want)))), want)
	}
	assert.Equal(t, "the usual ones", assert.Must(f.current().Checksums(ctx, "big", checksumPage, 2)), []uint32{0, 0})
}

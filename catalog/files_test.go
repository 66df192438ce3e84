package catalog

import (
	"fmt"
	"math"
	"testing"

	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/test/assert"
)

func TestFileNames(t *testing.T) {
	for name, id := range map[string]FileID{
		"0000000000-0000000000000000.parquet": {},
		"000000001f-0123456789abcdef.parquet": {Number: 31, Nonce: 0x0123456789abcdef},
		"ffffffffff-ffffffffffffffff.parquet": {Number: 1<<40 - 1, Nonce: math.MaxUint64},
	} {
		assert.Equal(t, "the name", id.String(), name)
		parsed, ok := ParseFileID(name)
		if !ok || parsed != id {
			t.Errorf("%s parses as %v, %v", name, parsed, ok)
		}
	}

	for _, name := range []string{
		"",
		"000000001f-0123456789abcdef",
		"000000001F-0123456789abcdef.parquet",
		"1f-0123456789abcdef.parquet",
		"+00000001f-0123456789abcdef.parquet",
		"000000001f_0123456789abcdef.parquet",
		"0000000001f-123456789abcdef.parquet",
	} {
		if _, ok := ParseFileID(name); ok {
			t.Errorf("%q is taken for a file's name", name)
		}
	}
}

func TestTheStoredFormOfAnEntry(t *testing.T) {
	entry := Entry{FileID: FileID{Number: 7, Nonce: 0x0102030405060708}, Begin: 1, Micros: -1, Size: 300, Rows: 2}
	key := fileKey(2, livePart, 7)
	value := entry.encode(true)
	assert.Equal(t, "the key", fmt.Sprintf("%x", key), "74"+"0000000000000002"+"63"+"0000000000000007")
	assert.Equal(t, "the value", fmt.Sprintf("%x", value), "0102030405060708"+"02"+"01"+"d804"+"04"+"01")

	decoded, rowsDeleted, err := decodeEntry(key, value)
	check(err)
	assert.Equal(t, "the entry", decoded, entry)
	assert.Equal(t, "whether rows were deleted", rowsDeleted, true)

	for length := range value {
		_, _, err := decodeEntry(key, value[:length])
		assert.FailsAs(t, err, ErrDamaged, "cannot be decoded")
	}
}

func TestTheFirstFilesAreListedWithoutReadingTheRest(t *testing.T) {
	f := newFixture(t)
	var first Entry
	f.commit(func(d *draft) {
		d.create(inMain("t"))
		first = d.add(1, OriginInserted, "a")
		d.add(1, OriginInserted, "b")
	})
	f.change(func(txn *Txn) { txn.batch.Put(fileKey(1, livePart, 2), []byte{0xff}) })
	c := f.current()
	table := assert.Must(c.Table(ctx, 1, 1))

	sameItems(t, "the first file", assert.Must(c.FirstFiles(ctx, table, 1)), []Entry{first})
	assert.FailsAs(t, assert.ErrOf(c.FirstFiles(ctx, table, 2)), ErrDamaged, "cannot be decoded")
}

func TestChanges(t *testing.T) {
	f := newFixture(t)
	var one, two Entry
	f.commit(func(d *draft) { // 1: append files 1 and 2
		d.create(inMain("t"))
		one = d.add(1, OriginInserted, "a")
		two = d.add(1, OriginInserted, "b")
	})
	f.commit(func(d *draft) { d.end(1, true, one) }) // 2: delete all of file 1
	f.commit(func(d *draft) {                        // 3: file 3 has the survivors of file 2, and file 4 its deleted rows
		d.alter(1)
		d.end(1, false, two)
		d.add(1, OriginCarried, "b")
		d.add(1, OriginDeleted, "c")
	})
	f.commit(func(d *draft) { d.end(1, true, d.add(1, OriginInserted, "d")) }) // 4: file 5 comes and goes

	describe := func(sign string, files []ChangedFile) (text string) {
		for _, file := range files {
			text += fmt.Sprintf("%sfile %d at %d in the columns of %d\n", sign, file.Number, file.Snapshot, file.Definition)
		}
		return text
	}
	for _, test := range []struct {
		after, upTo int64
		want        string
	}{
		{after: -1, upTo: 1, want: "+file 1 at 1 in the columns of 1\n+file 2 at 1 in the columns of 1\n"},
		{after: 1, upTo: 2, want: "-file 1 at 2 in the columns of 1\n"},
		{after: 2, upTo: 3, want: "-file 4 at 3 in the columns of 3\n"},
		{after: 3, upTo: 4, want: "+file 5 at 4 in the columns of 3\n-file 5 at 4 in the columns of 3\n"},
		{after: 1, upTo: 3, want: "-file 1 at 2 in the columns of 1\n-file 4 at 3 in the columns of 3\n"},
		{after: 4, upTo: 4, want: ""},
	} {
		inserted, deleted, err := f.current().Changes(ctx, 1, test.after, test.upTo)
		check(err)
		assert.Equal(t, fmt.Sprintf("after %d up to %d", test.after, test.upTo), describe("+", inserted)+describe("-", deleted), test.want)
	}

	f.tag("old", 1)
	f.expire(2)
	c := f.current()
	check(c.CheckChanges(ctx, 2, 4))
	check(c.CheckChanges(ctx, 1, 1))
	assert.FailsAs(t, c.CheckChanges(ctx, 1, 4), ErrExpired, "it is whole only from 2 on")
	assert.FailsAs(t, c.CheckChanges(ctx, 2, 5), ErrNotFound, "there is no snapshot 5")
}

func TestAFileEndsOnlyOnce(t *testing.T) {
	f := newFixture(t)
	var file Entry
	f.commit(func(d *draft) { file = d.add(d.create(inMain("t")), OriginInserted, "a") })
	f.commit(func(d *draft) { d.end(1, true, file) })
	f.commit(func(d *draft) {
		assert.FailsAs(t, d.EndFiles(ctx, d.table(1), []Entry{file}, true), ErrConflict, "snapshot 2 changed file 0000000001-")
	})
}

func TestRecordsAreFoundNearAndFar(t *testing.T) {
	f := newFixture(t)
	var files []Entry
	f.commit(func(d *draft) {
		d.create(inMain("t"))
		for i := range 4 * stepsWorthASeek {
			added := fileOf(OriginInserted)
			if i%2 == 0 {
				added.Layout = &LayoutRecord{Leaves: int32(1000 + i)}
			}
			files = append(files, assert.Must(d.AddFile(ctx, d.table(1), added)))
		}
	})

	var leaves []int32
	wanted := []Entry{files[0], files[1], files[2], files[200], files[255]}
	check(f.current().EachLayout(ctx, 1, wanted, func(_ int, layout *LayoutRecord) error {
		leaves = append(leaves, layout.GetLeaves())
		return nil
	}))
	assert.Equal(t, "the layouts, with zero for none", leaves, []int32{1000, 0, 1002, 1200, 0})

	unknown := []Entry{{FileID: FileID{Number: 999}}}
	assert.FailsAs(t, f.current().EachFile(ctx, 1, unknown, nil), ErrGone, "file 00000003e7")
}

func TestARecordOverTheLimitFailsTheTxn(t *testing.T) {
	txn := assert.Must(Begin(ctx, newFixture(t).log.View().NewBatch()))
	txn.SetReceipt("large", &ReceiptRecord{Response: make([]byte, maxRecord)})
	txn.SetReceipt("small", &ReceiptRecord{})
	assert.FailsAs(t, txn.Finish(), fault.ErrInvalid, "a Receipt record would take")
}

func TestExtentsMustFit(t *testing.T) {
	for _, test := range []struct {
		what    string
		extents []*Extent // of a file of 10 bytes, over one object of 20
		fits    bool
	}{
		{what: "the end of the object", extents: []*Extent{{Offset: 10, Length: 10}}, fits: true},
		{what: "bytes and zeros", extents: []*Extent{{Length: 4}, {Object: -1, Length: 6}}, fits: true},
		{what: "past the object", extents: []*Extent{{Offset: 11, Length: 10}}},
		{what: "an offset that overflows", extents: []*Extent{{Offset: math.MaxInt64, Length: 10}}},
		{what: "before the object", extents: []*Extent{{Offset: -1, Length: 10}}},
		{what: "an unknown object", extents: []*Extent{{Object: 1, Length: 10}}},
		{what: "an empty extent", extents: []*Extent{{}, {Length: 10}}},
		{what: "too long", extents: []*Extent{{Length: 11}}},
		{what: "too short", extents: []*Extent{{Length: 9}}},
	} {
		err := checkExtents(&FileRecord{Size: 10, Objects: []*ObjectUse{{Size: 20}}, Extents: test.extents})
		assert.Equal(t, test.what, err == nil, test.fits)
	}
}

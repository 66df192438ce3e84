package folder_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/lakes/lakestest"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/test/assert"
	"github.com/rlfs/rlfs/test/rig"
)

func TestItKeepsTheContract(t *testing.T) {
	onEachShelf(t, func(t *testing.T, f *fixture) {
		f.write("day=1/a.parquet", "1 AS id")
		f.write("day=2/a.parquet", "2 AS id, {'x': [1]} AS point")
		assert.NoError(t, lakestest.Check(t.Context(), lakestest.Lake{Open: f.open}))
	})
}

func TestAVersionLastsUntilTheDataFilesChange(t *testing.T) {
	onEachShelf(t, func(t *testing.T, f *fixture) {
		f.write("a.parquet", "1 AS id")
		first := f.version()
		f.Touch("t/_SUCCESS", "t/.a.parquet.crc", "t/_temporary/0/b.parquet", "t/notes.txt", "t/manifest")
		assert.Equal(t, "the version after markers came", f.version(), first)
		assert.Equal(t, "files", f.files(), "a.parquet")
		f.wasTold("has files under _temporary")

		last := first
		for _, change := range []func(){
			func() { f.write("b.parquet", "2 AS id") },
			func() { f.write("b.parquet", "'2222'::BIGINT AS id") },
			func() { f.Delete("t/b.parquet") },
		} {
			change()
			next := f.version()
			if next.ID <= last.ID || next.Micros != next.ID || next.Stamp == last.Stamp {
				t.Errorf("%+v follows %+v", next, last)
			}
			last = next
		}

		assert.Equal(t, "the stamp of the first listing", last.Stamp, first.Stamp)
		assert.FailsAs(t, assert.ErrOf(f.look().Describe(t.Context(), []int64{first.ID})), fault.ErrNotFound, "keeps no other version")
		assert.Equal(t, "the present one", assert.Must(f.look().Describe(t.Context(), []int64{last.ID})), lakes.Versions{last})
	})
}

func TestAListingOpensUnderTheIDOfAnEarlierRun(t *testing.T) {
	f := newFixture(t, rig.LocalShelf(t))
	f.write("a.parquet", "1 AS id")
	earlier := f.version()
	signature := f.pieces()[0].Signature

	assert.NoError(t, os.Rename(f.URL("t"), f.URL("moved")))
	f.lake = f.newLake("moved")
	source := assert.Must(f.look().Open(t.Context(), lakes.Versions{earlier}))
	assert.Equal(t, "versions", source.Outline().Versions, lakes.Versions{earlier})
	assert.Equal(t, "the signature", f.pieces()[0].Signature, signature)

	earlier.Stamp = "another"
	assert.FailsAs(t, assert.ErrOf(f.look().Open(t.Context(), lakes.Versions{earlier})), fault.ErrNotFound, "")
}

func TestFollowingReadsOnlyNewFooters(t *testing.T) {
	f := newFixture(t, rig.BucketShelf(t))
	content := f.duck.ParquetOf("SELECT 1 AS id")
	for i := range 20 {
		f.Put(fmt.Sprintf("t/day=%d/a.parquet", i), content)
	}

	assert.Equal(t, "requests of a look", f.requests(func() { f.look() }), 1)
	assert.Equal(t, "requests of the first opening", f.requests(func() { f.pieces() }), 1+20)
	f.Put("t/day=20/a.parquet", content)
	assert.Equal(t, "requests for one more file", f.requests(func() { f.pieces() }), 1+1)
}

func TestOnlyTheFooterOfALargeFileIsHandedOn(t *testing.T) {
	var manyColumns []string
	for i := range 1500 {
		manyColumns = append(manyColumns, fmt.Sprintf("1 AS a_column_with_the_number_%d", i))
	}

	for query, requests := range map[string]int64{
		"SELECT md5(range::VARCHAR) AS id FROM range(20000)": 1,
		"SELECT " + strings.Join(manyColumns, ", "):          2, // its footer is longer than the first guess
	} {
		f := newFixture(t, rig.BucketShelf(t))
		content := f.duck.ParquetOf(query)
		f.Put("t/a.parquet", content)

		var seen *lakes.Seen
		assert.Equal(t, "requests", f.requests(func() { seen = f.pieces()[0].File.Seen }), 1+requests)
		footerSize := int(binary.LittleEndian.Uint32(content[len(content)-8:])) + 8
		assert.Equal(t, "the tail is the footer", bytes.Equal(seen.Tail, content[len(content)-footerSize:]), true)
		assert.Equal(t, "the size", seen.Object.Size, int64(len(content)))
	}
}

func TestAFileThatIsBeingWrittenIsLeftOutButNotForGood(t *testing.T) {
	f := newFixture(t, rig.LocalShelf(t))
	f.write("a.parquet", "1 AS id")
	before := f.version()

	content := f.duck.ParquetOf("SELECT 2 AS id")
	for _, length := range []int{0, 2, 4, 50, len(content) - 1} {
		f.Put("t/b.parquet", content[:length])
		assert.Equal(t, fmt.Sprint("the version with ", length, " bytes"), f.version(), before)
	}
	f.wasTold("b.parquet has no footer yet")

	longAgo := time.Now().Add(-time.Hour)
	assert.NoError(t, os.Chtimes(f.URL("t/b.parquet"), longAgo, longAgo))
	assert.FailsAs(t, assert.ErrOf(f.open()), fault.ErrInvalid, f.Shown("t/b.parquet")+": it is truncated")

	f.Put("t/b.parquet", content)
	assert.Equal(t, "files", f.files(), "a.parquet b.parquet")
}

func TestADamagedFileFailsTheTableByName(t *testing.T) {
	onEachShelf(t, func(t *testing.T, f *fixture) {
		f.write("a.parquet", "1 AS id")
		f.Put("t/empty.parquet", nil)
		assert.Equal(t, "files", f.files(), "a.parquet")
		f.wasTold("empty.parquet is empty")

		for content, why := range map[string]string{
			"id,name\n1,a\n2,b\n":                "it is not a Parquet file",
			"PAR1 no footer\xff\xff\xff\xffPAR1": "its Parquet footer is corrupt",
		} {
			f.Put("t/b.parquet", []byte(content))
			assert.FailsAs(t, assert.ErrOf(f.open()), fault.ErrInvalid, f.Shown("t/b.parquet")+": "+why)
		}
	})
}

func TestAnObjectWithoutAFooterIsDamagedAtOnce(t *testing.T) {
	f := newFixture(t, rig.BucketShelf(t))
	f.Put("t/a.parquet", f.duck.ParquetOf("SELECT 1 AS id")[:50])
	assert.FailsAs(t, assert.ErrOf(f.open()), fault.ErrInvalid, "a.parquet: it is truncated")
}

func TestAFileThatChangesAfterALookIsNotTakenForTheListedOne(t *testing.T) {
	onEachShelf(t, func(t *testing.T, f *fixture) {
		for _, change := range []func(){
			func() { f.write("a.parquet", "'a longer value' AS id") },
			func() { f.Delete("t/a.parquet") },
		} {
			f.write("a.parquet", "1 AS id")
			state := f.look()
			change()

			_, err := state.Open(t.Context(), state.Summary().Versions)
			assert.Fails(t, err, "a.parquet changed or went")
			assert.Equal(t, "the error's kind", fault.KindOf(err), fault.Failed)
		}
	})
}

func TestAFolderThatLosesItsFilesIsNotThere(t *testing.T) {
	onEachShelf(t, func(t *testing.T, f *fixture) {
		assert.FailsAs(t, assert.ErrOf(f.open()), fault.ErrNotFound, f.Shown("t"))
		f.write("a.parquet", "1 AS id")
		assert.Equal(t, "files", f.files(), "a.parquet")

		f.Delete("t/a.parquet")
		for range 2 {
			assert.FailsAs(t, assert.ErrOf(f.open()), fault.ErrNotFound, "holds no file that ends in .parquet")
		}
	})
}

func TestAnotherLakeDeepInTheFolderFailsIt(t *testing.T) {
	onEachShelf(t, func(t *testing.T, f *fixture) {
		f.write("a.parquet", "1 AS id")
		f.Touch("t/x/y/_delta_log/0.json")
		assert.FailsAs(t, assert.ErrOf(f.open()), fault.ErrInvalid, "give the table's own folder, "+f.Shown("t/x/y")+", to rlfs mount")
	})
}

func TestALinkToAFolderIsNotFollowed(t *testing.T) {
	f := newFixture(t, rig.LocalShelf(t))
	f.write("day=1/a.parquet", "1 AS id")
	assert.NoError(t, os.Symlink("day=1", f.URL("t/latest")))
	assert.FailsAs(t, assert.ErrOf(f.open()), fault.ErrInvalid, "latest is a link to a folder")
}

func TestTooManyFilesAreRefused(t *testing.T) {
	f := newFixture(t, rig.BucketShelf(t))
	f.access.Memory = 4 << 10
	f.lake = f.newLake("t")
	f.Touch("t/a.parquet", "t/b.parquet", "t/c.parquet")
	assert.FailsAs(t, assert.ErrOf(f.open()), fault.ErrInvalid, "more than 2 files")
}

func TestALinkToNothingFailsTheTable(t *testing.T) {
	f := newFixture(t, rig.LocalShelf(t))
	f.write("a.parquet", "1 AS id")
	assert.NoError(t, os.Symlink("unmounted/b.parquet", f.URL("t/b.parquet")))
	assert.Fails(t, assert.ErrOf(f.open()), "b.parquet changed or went while its folder was read, or is a link to nothing")
}

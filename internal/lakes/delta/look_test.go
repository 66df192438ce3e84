package delta

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/test/assert"
)

func TestRequestsOfLookingAndFollowing(t *testing.T) {
	l := newLog(t)
	l.appends(4)
	l.checkpoint(2, "f0", "f1", "f2")

	assert.Equal(t, "a first look", l.requests(func() { l.look() }), 3)
	assert.Equal(t, "a look with no change", l.requests(func() { l.look() }), 1)
	assert.Equal(t, "a look, the checkpoint and commit 3", l.requests(func() { l.open() }), 3)

	l.commit(5, add("f5"), remove("f0"))
	l.commit(6, add("f6"))
	l.checkpoint(6, "f1", "f2", "f3", "f4", "f5", "f6")
	var opened lakes.Source
	assert.Equal(t, "a look and two commits", l.requests(func() { opened = l.open(4, 5, 6) }), 3)
	assert.Equal(t, "version 4", l.files(l.pieces(opened, 4)), "f0 f1 f2 f3 f4")
	assert.Equal(t, "version 6", l.files(l.pieces(opened, 6)), "f1 f2 f3 f4 f5 f6")
}

func TestSidecarsAndPartsAddNoListing(t *testing.T) {
	const parts = 2 * shortPage
	l := newLog(t)
	l.appends(0)
	for i := range parts {
		l.write(fmt.Sprintf("%s.checkpoint.%010d.%010d.parquet", keyPrefix(0), i+1, parts), "unread")
		l.write(fmt.Sprintf("%s_sidecars/%d.parquet", logFolder, i), "unread")
	}

	l.look()
	assert.Equal(t, "a look with no change", l.requests(func() { l.look() }), 1)
}

// churn writes versions 0 to last, each of which replaces the file of the one before.
func (l *handLog) churn(last int64) {
	l.appends(0)
	for version := int64(1); version <= last; version++ {
		l.commit(version, add(fmt.Sprint("f", version)), remove(fmt.Sprint("f", version-1)))
	}
}

func TestALongHistoryCostsNoMoreThanAShortOne(t *testing.T) {
	short := newLog(t)
	short.churn(9)
	long := newLog(t)
	long.churn(9_999)
	long.checkpoint(4_990, "f4990")
	long.checkpoint(9_990, "f9990")

	few := short.requests(func() { assert.Equal(t, "the files of 10", short.files(short.newestPieces()), "f9") })
	many := long.requests(func() { assert.Equal(t, "the files of 10,000", long.files(long.newestPieces()), "f9999") })
	assert.Equal(t, "the requests for 10 versions", few, 12)
	assert.Equal(t, "the requests for 10,000", many, 12)

	assert.Equal(t, "an old version", long.files(long.pieces(long.open(4_995), 4_995)), "f4995")
	assert.Equal(t, "the count of versions", len(long.numbers()), 10_000)
	long.commit(10_000, add("g"))
	assert.Equal(t, "a look, a commit and the start of the log", long.requests(func() { long.numbers() }), 3)
}

func TestAFolderWithNoLogIsNotFound(t *testing.T) {
	l := newLog(t)
	l.write(logFolder+"00000000000000000000.crc", "{}")
	l.write(logFolder+"_staged_commits/00000000000000000000.json", add("f0"))
	assert.FailsAs(t, assert.ErrOf(l.tryOpen()), fault.ErrNotFound, "no Delta table")

	l.appends(1)
	assert.Equal(t, "the head", l.head().ID, 1)

	l.remove("")
	assert.FailsAs(t, assert.ErrOf(l.tryOpen()), fault.ErrNotFound, "no Delta table")
}

// replace makes another table in the folder, whose commits have the same sizes as those of appends.
func (l *handLog) replace(last int64) {
	l.remove(logFolder)
	l.commit(0, plainProtocol, plainMetadata, add("g0"))
	for version := int64(1); version <= last; version++ {
		l.commit(version, add(fmt.Sprint("g", version)))
	}

	earlier := time.Now().Add(-time.Hour) // as from a backup, and in any case not within a tick of the old files
	for version := range last + 1 {
		assert.NoError(l.t, os.Chtimes(l.path(commitKey(version)), earlier, earlier))
	}
}

func TestALookNoticesAnotherTable(t *testing.T) {
	for last, want := range map[int64]string{1: "g0 g1", 2: "g0 g1 g2", 3: "g0 g1 g2 g3"} {
		l := newLog(t)
		l.appends(2)
		old := l.head()
		l.open()

		l.replace(last)

		assert.Equal(t, "the files", l.files(l.newestPieces()), want)
		assert.Equal(t, "whether the stamp is the same", l.head().Stamp == old.Stamp, false)
		assert.FailsAs(t, assert.ErrOf(l.look().Open(t.Context(), lakes.Versions{old})), fault.ErrNotFound, "version 2")
	}
}

func TestAnOldLookNeverReadsAnotherTable(t *testing.T) {
	l := newLog(t)
	l.appends(3)
	l.checkpoint(2, "f0", "f1", "f2")
	old := l.look()

	l.replace(3)
	l.checkpoint(2, "g0", "g1", "g2")

	assert.FailsAs(t, assert.ErrOf(old.Open(t.Context(), old.Summary().Versions)), fault.ErrNotFound, "replaced")
	assert.FailsAs(t, assert.ErrOf(old.Numbers(t.Context(), lakes.EveryTable)), fault.ErrNotFound, "replaced")
	assert.FailsAs(t, assert.ErrOf(old.Find(t.Context(), lakes.OnlyTable, "1")), fault.ErrNotFound, "replaced")
}

func TestAnOldLookKeepsItsHead(t *testing.T) {
	l := newLog(t)
	l.appends(1)
	old := l.look()
	l.commit(2, add("f2"))
	l.open()

	assert.Equal(t, "the versions", assert.Must(old.Labels(t.Context(), lakes.OnlyTable)), []lakes.Label{{Name: "0"}, {Name: "1"}})
	assert.FailsAs(t, assert.ErrOf(old.Find(t.Context(), lakes.OnlyTable, "2")), fault.ErrNotFound, "no version 2")
	assert.Equal(t, "the files", l.files(l.pieces(assert.Must(old.Open(t.Context(), old.Summary().Versions)), 1)), "f0 f1")
}

func TestFindTakesOneSpelling(t *testing.T) {
	l := newLog(t)
	l.appends(2)

	assert.Equal(t, "the label", assert.Must(l.look().Find(t.Context(), lakes.OnlyTable, "1")).Label, "1")
	for _, text := range []string{"01", "+1", "-1", "3", "", "head", "99999999999999999999"} {
		assert.FailsAs(t, assert.ErrOf(l.look().Find(t.Context(), lakes.OnlyTable, text)), fault.ErrNotFound, "no version")
	}
}

func TestALogThatIsCleanedUpMeanwhile(t *testing.T) {
	l := newLog(t)
	l.appends(4)
	before := l.look()
	assert.Equal(t, "the versions at first", l.numbers(), []int64{0, 1, 2, 3, 4})

	l.checkpoint(3, "f0", "f1", "f2", "f3")
	l.remove(commitKey(0))
	l.remove(commitKey(1))

	opened := assert.Must(before.Open(t.Context(), before.Summary().Versions))
	assert.Equal(t, "the files", l.files(l.pieces(opened, 4)), "f0 f1 f2 f3 f4")
	assert.Equal(t, "the versions", l.numbers(), []int64{3, 4})
	for _, text := range []string{"0", "2"} {
		assert.FailsAs(t, assert.ErrOf(before.Find(t.Context(), lakes.OnlyTable, text)), fault.ErrNotFound, "cleaned up")
	}
	assert.FailsAs(t, assert.ErrOf(before.Describe(t.Context(), []int64{2})), fault.ErrNotFound, "cleaned up")

	l.checkpoint(4, "f0", "f1", "f2", "f3", "f4")
	l.remove(commitKey(2))
	l.remove(commitKey(3))
	l.remove(keyPrefix(3) + ".checkpoint.parquet")
	assert.Equal(t, "the versions after a cleanup with no commit", l.numbers(), []int64{4})
}

func TestAGapInTheLogIsDamage(t *testing.T) {
	l := newLog(t)
	l.appends(4)
	l.remove(commitKey(2))

	assert.FailsAs(t, assert.ErrOf(l.tryOpen()), fault.ErrInvalid, commitKey(2))
	assert.FailsAs(t, assert.ErrOf(l.look().Numbers(t.Context(), lakes.EveryTable)), fault.ErrInvalid, commitKey(2))
	assert.Equal(t, "a version before it", l.files(l.pieces(l.open(1), 1)), "f0 f1")

	l.checkpoint(4, "f0", "f1", "f2", "f3", "f4")
	assert.Equal(t, "the versions", l.numbers(), []int64{0, 1, 4})
	assert.FailsAs(t, assert.ErrOf(l.look().Describe(t.Context(), []int64{3})), fault.ErrNotFound, "cleaned up")
	assert.Equal(t, "a version after it", l.files(l.pieces(l.open(0, 1, 4), 4)), "f0 f1 f2 f3 f4")
}

func TestALookForgetsNamesThatItSawLongAgo(t *testing.T) {
	const late = mostGained + 5
	l := newLog(t)
	l.appends(0)
	l.look()

	l.checkpoint(late, "g")
	assert.Equal(t, "the files", l.files(l.newestPieces()), "g")
	assert.Equal(t, "the commits remembered", len(l.look().(*state).history.listing().commits), 0)
	assert.Equal(t, "the versions", l.numbers(), []int64{0, late})
}

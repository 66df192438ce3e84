package catalog

import (
	"errors"
	"io/fs"
	"testing"
	"time"

	"github.com/rlfs/rlfs/test/assert"
)

func TestWhichSnapshotsAreKept(t *testing.T) {
	f := newFixture(t)
	f.idle(6)
	f.tag("Release", 1)
	f.tag("also", 1)
	f.tag("late", 5)
	f.expire(4)
	f.expire(2) // expiry never goes back
	c := f.current()

	assert.Equal(t, "up to the head", assert.Must(c.Kept(ctx, 6)), []int64{1, 4, 5, 6})
	assert.Equal(t, "up to an expired one", assert.Must(c.Kept(ctx, 3)), []int64{1})
	assert.Equal(t, "a tag in another case", assert.Must(c.Tag(ctx, "RELEASE")).Name, "Release")
	assert.Equal(t, "the time of a tagged one", assert.Must(c.Snapshot(ctx, 1)).Time(), time.UnixMicro(20).UTC())

	for _, sentinel := range []error{ErrExpired, ErrNotFound, fs.ErrNotExist} {
		assert.FailsAs(t, c.CheckKept(ctx, 3), sentinel, "snapshot 3 has expired; the oldest kept, tags aside, is 4")
	}
	for _, never := range []int64{-1, 7} {
		err := c.CheckKept(ctx, never)
		assert.FailsAs(t, err, ErrNotFound, "the newest is 6")
		assert.Equal(t, "whether one that never was has expired", errors.Is(err, ErrExpired), false)
	}

	f.untag("also")
	check(f.current().CheckKept(ctx, 1))
	f.untag("release")
	assert.FailsAs(t, f.current().CheckKept(ctx, 1), ErrExpired, "snapshot 1")
}

func TestAtTime(t *testing.T) {
	f := newFixture(t)
	f.idle(2)
	f.now -= 10
	f.idle(1) // snapshots 2 and 3 are both at 30
	c := f.current()

	for micros, want := range map[int64]int64{10: 0, 19: 0, 20: 1, 29: 1, 30: 3, 1 << 50: 3} {
		assert.Equal(t, "the snapshot at "+time.UnixMicro(micros).String(), assert.Must(c.AtTime(ctx, time.UnixMicro(micros))), want)
	}
	for _, micros := range []int64{9, -5} {
		_, err := c.AtTime(ctx, time.UnixMicro(micros))
		assert.FailsAs(t, err, ErrNotFound, "no snapshot that is kept is as old as")
	}
}

func TestAnImportIsHiddenUntilPublishedAndMayLeaveGaps(t *testing.T) {
	f := newFixture(t)
	f.change(func(txn *Txn) {
		txn.AddSnapshot(2, &SnapshotRecord{Micros: 30})
		txn.AddSnapshot(5, &SnapshotRecord{Micros: 60})
		txn.Head.Import = &Import{Snapshot: 5}
	})
	c := f.current()
	assert.Equal(t, "whether it is importing", c.Importing(), true)
	assert.Equal(t, "the snapshot at a late time", assert.Must(c.AtTime(ctx, time.UnixMicro(100))), 0)
	assert.FailsAs(t, c.CheckKept(ctx, 2), ErrNotFound, "the newest is 0")

	f.now = 60
	f.change(func(txn *Txn) { check(txn.Publish(ctx, 5)) })
	f.idle(2)
	c = f.current()
	assert.Equal(t, "whether it is still importing", c.Importing(), false)
	assert.Equal(t, "the kept snapshots", assert.Must(c.Kept(ctx, 7)), []int64{0, 2, 5, 6, 7})
	assert.Equal(t, "those up to a gap", assert.Must(c.Kept(ctx, 3)), []int64{0, 2})

	_, err := c.Snapshot(ctx, 3)
	assert.FailsAs(t, err, ErrExpired, "gone from the lake")
	assert.FailsAs(t, c.CheckChanges(ctx, 2, 6), ErrNotFound, "the snapshots up to 5 were imported")
	check(c.CheckChanges(ctx, 5, 7))
}

func TestAHeadThatClaimsTooManySnapshotsIsDamage(t *testing.T) {
	_, err := newFixture(t).current().Kept(ctx, 1<<40)
	assert.FailsAs(t, err, ErrDamaged, "its head claims")
}

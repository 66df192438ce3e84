package catalog

import (
	"testing"
	"time"

	"github.com/rlfs/rlfs/test/assert"
)

// withDeletedFile makes a table whose only file, over the object a, is in snapshot 1 and not in 2.
func withDeletedFile(t *testing.T, prepare func(*Txn)) *fixture {
	f := newFixture(t)
	f.change(prepare)
	var file Entry
	f.commit(func(d *draft) { file = d.add(d.create(inMain("t")), OriginInserted, "a") })
	f.commit(func(d *draft) { d.end(1, true, file) })
	return f
}

func TestAGracePeriodStartsWhenTheLastReasonToKeepGoes(t *testing.T) {
	f := withDeletedFile(t, func(*Txn) {})
	f.tag("old", 1)
	f.expire(2)
	f.now += 1000
	assert.Equal(t, "freed while it is tagged", f.collect(), nil)

	f.untag("old")
	f.now += 100
	assert.Equal(t, "freed within the grace period", f.bury(f.findDead(101)), nil)

	before := f.current().Head.RetentionChanges
	assert.Equal(t, "freed at its end", f.bury(f.findDead(100)), []string{"a"})
	assert.Equal(t, "whether readers can tell", f.current().Head.RetentionChanges > before, true)
	_, err := f.current().File(ctx, 1, 1)
	assert.FailsAs(t, err, ErrGone, "file 0000000001")
}

func TestWhoseObjectsGCMayDelete(t *testing.T) {
	for _, test := range []struct {
		what string
		// owned says, for each registration of the object, whether it allowed gc to delete it.
		owned     []bool
		freed     bool
		condemned bool
	}{
		{what: "written by rlfs", freed: true},
		{what: "someone else's", owned: []bool{false}},
		{what: "handed over", owned: []bool{true, true}, freed: true, condemned: true},
		{what: "handed over only at first", owned: []bool{true, false}},
		{what: "handed over only later", owned: []bool{false, true}},
	} {
		f := withDeletedFile(t, func(txn *Txn) {
			for _, owned := range test.owned {
				check(txn.Register(ctx, "a", &ObjectRecord{Size: objectSize, Version: "v", Owned: owned}))
			}
		})
		f.expire(2)

		assert.Equal(t, test.what+": whether it is freed", len(f.collect()) == 1, test.freed)
		assert.Equal(t, test.what+": whether it is condemned", assert.Must(f.current().Object(ctx, "a")).GetCondemned(), test.condemned)
		assert.Equal(t, test.what+": whether it has keys left", len(f.keys(objectPrefix)) > 0, test.condemned)
	}
}

func TestACondemnedNameIsNeverUsedAgain(t *testing.T) {
	f := withDeletedFile(t, func(*Txn) {})
	f.change(func(txn *Txn) { txn.Disown("theirs") })
	f.commit(func(d *draft) {
		check(d.Register(ctx, "theirs", &ObjectRecord{Size: objectSize, Version: "new"}))
		for _, object := range []string{"theirs", "unknown"} {
			_, err := d.AddFile(ctx, d.table(1), fileOf(OriginInserted, object))
			assert.FailsAs(t, err, ErrConflict, "gc has condemned "+object)
		}
	})
}

func TestADroppedTableLeavesNoKeyBehind(t *testing.T) {
	f := newFixture(t)
	var file Entry
	f.commit(func(d *draft) {
		file = d.add(d.create(inMain("t")), OriginInserted, "a")
		d.SetPosition(1, "feed", 3)
		d.SetAdoption(1, "in/a", &AdoptionRecord{Snapshot: 1})
	})
	f.commit(func(d *draft) { d.drop(1, file) })
	f.idle(1)
	f.expire(3)

	f.collect()
	assert.Equal(t, "the history that snapshot 3 shows", assert.Must(f.current().History(ctx, 1, 0, 3)), []int64{1, 2})
	assert.Equal(t, "the producer's position", assert.Must(f.current().Position(ctx, 1, "feed")), 3)

	f.idle(1) // the history of snapshot 4 begins at 3
	f.expire(4)
	f.collect()
	for _, prefix := range []string{tablePrefix, namePrefix, objectPrefix, releasePrefix} {
		assert.Equal(t, "the keys under "+prefix, f.keys(prefix), nil)
	}
	assert.Equal(t, "the snapshots' keys", f.keys(snapshotPrefix), []string{snapshotKey(3), snapshotKey(4)})
	assert.Equal(t, "the times' keys", f.keys(timePrefix), []string{timeKey(50, 4)})
}

func TestReceiptsDieOfAgeUnlessWrittenAgain(t *testing.T) {
	f := newFixture(t)
	f.change(func(txn *Txn) {
		txn.SetReceipt("old", &ReceiptRecord{Micros: 1})
		txn.SetReceipt("again", &ReceiptRecord{Micros: 1})
		txn.SetReceipt("young", &ReceiptRecord{Micros: 2})
	})
	f.now = int64(ReceiptLife/time.Microsecond) + 2

	dead := f.findDead(0)
	f.change(func(txn *Txn) { txn.SetReceipt("again", &ReceiptRecord{Micros: f.now}) })
	f.bury(dead)

	for key, want := range map[string]bool{"old": false, "again": true, "young": true} {
		assert.Equal(t, "whether there is a receipt for "+key, assert.Must(f.current().Receipt(ctx, key)) != nil, want)
	}
}

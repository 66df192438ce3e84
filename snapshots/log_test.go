package snapshots_test

import (
	"errors"
	"testing"

	"github.com/rlfs/rlfs/snapshots"
	"github.com/rlfs/rlfs/test/assert"
	"github.com/rlfs/rlfs/test/rig"
)

func logged(lake *snapshots.Lake, last int, tables ...string) ([]int64, error) {
	var numbers []int64
	err := lake.Roots()[0].Log(ctx, tables, last, func(commit snapshots.Commit) error {
		numbers = append(numbers, commit.Snapshot)
		return nil
	})
	return numbers, err
}

func TestWhichCommitsTheLogShows(t *testing.T) {
	written := newLake(t,
		create("old", "id INT"),
		create("u", "id INT"),
		rename("old", "t"),
		drop("u"),
		view("v", "SELECT 1"),
		create("w", "id INT"),
	)
	lake := open(t, written)

	assert.Equal(t, "all", assert.Must(logged(lake, 0)), []int64{0, 1, 2, 3, 4, 5, 6})
	assert.Equal(t, "the last two", assert.Must(logged(lake, 2)), []int64{5, 6})
	assert.Equal(t, "more than there are", assert.Must(logged(lake, 99)), []int64{0, 1, 2, 3, 4, 5, 6})
	assert.Equal(t, "a table under all its names", assert.Must(logged(lake, 0, "T")), []int64{1, 3})
	assert.Equal(t, "the last of a table", assert.Must(logged(lake, 1, "t")), []int64{3})
	assert.Equal(t, "a dropped table", assert.Must(logged(lake, 0, "u")), []int64{2, 4})
	assert.Equal(t, "a view", assert.Must(logged(lake, 0, "v")), []int64{5})
	assert.Equal(t, "two tables", assert.Must(logged(lake, 0, "t", "w")), []int64{1, 3, 6})
	for _, last := range []int{0, 1} {
		assert.FailsAs(t, assert.ErrOf(logged(lake, last, "none")), snapshots.ErrNotFound, "there is no table or view main.none")
	}

	assert.FailsAs(t, assert.ErrOf(logged(lake, -1)), snapshots.ErrUsage, "cannot be negative")

	written.Apply(tag("kept", 1))
	written.Apply(keepLast(2))
	assert.Equal(t, "after an expiry", assert.Must(logged(lake, 0)), []int64{1, 5, 6})

	full := errors.New("the pipe is closed")
	assert.FailsAs(t, lake.Roots()[0].Log(ctx, nil, 0, func(snapshots.Commit) error { return full }), full, "")
}

func TestACommitShowsOnlyTheChangesThatWereAskedFor(t *testing.T) {
	written := newLake(t, create("t", "id INT"), create("u", "id INT"))
	response := assert.Must(written.Try(insert("t", "id", "1", "2"), insert("u", "id", "3")))
	want := snapshots.Change{Schema: "main", Name: "t", Operations: []string{"append"}, RowsInserted: 2, FilesAdded: 1}
	lake := open(t, written)

	var inLog snapshots.Commit
	rig.Check(t, lake.Roots()[0].Log(ctx, []string{"t"}, 1, func(commit snapshots.Commit) error {
		inLog = commit
		return nil
	}))
	assert.Equal(t, "in the log", inLog.Changes, []snapshots.Change{want})

	part := tableAtHead(lake).Parts[0]
	record := assert.Must(part.Record(ctx))
	assert.Equal(t, "described for one table", snapshots.Describe(record, part.State.ID), inLog)
	assert.Equal(t, "the count of all its changes", len(snapshots.Describe(record, 0).Changes), 2)
	assert.Equal(t, "as the writer answered", snapshots.ChangeOf(response.Changes[0]), want)
}

func TestAPartsHistory(t *testing.T) {
	written := newLake(t,
		create("t", "id INT"),
		insert("t", "id", "1"),
		create("u", "id INT"),
		alter("t", `"add_column": {"name": "x", "type": "INT"}`),
		insert("t", "id,x", "2,2"),
	)
	written.Apply(tag("kept", 1))
	written.Apply(keepLast(3))
	lake := open(t, written)
	part := tableAtHead(lake).Parts[0]

	assert.Equal(t, "the history, which an expiry does not change", assert.Must(part.History(ctx)), []int64{1, 2, 4, 5})
	assert.Equal(t, "what of it can be read", assert.Must(part.KeptHistory(ctx)), []int64{1, 4, 5})
	assert.Equal(t, "the count of definitions", len(assert.Must(part.Definitions(ctx))), 2)
	assert.Equal(t, "the state at 4", assert.Must(part.EarlierState(ctx, 4)).Since, 4)
	assert.Equal(t, "the state at the oldest, for one before it", assert.Must(part.EarlierState(ctx, 1)).Since, 2)

	changes := assert.Must(part.ChangesAfter(ctx, 2))
	if changes.After != 3 || len(changes.Inserted) != 1 || changes.Inserted[0].Snapshot != 5 || len(changes.Deleted) != 0 {
		t.Errorf("the changes after 2 are %+v", changes)
	}

	bytes, files, err := part.Root.Usage(ctx)
	rig.Check(t, err)
	assert.Equal(t, "the usage", [2]int64{bytes, files}, [2]int64{part.State.Bytes, 2})

	written.Apply(insert("t", "id,x", "3,3"))
	assert.Equal(t, "a later snapshot's history", assert.Must(tableAtHead(lake).Parts[0].History(ctx)), []int64{4, 5, 6})

	written.Apply(keepLast(1))
	collect(written)
	assert.Must(lake.Latest(ctx))
	assert.Equal(t, "the count of commits that a history still shows", len(assert.Must(part.Root.Commits(ctx, []int64{4, 5, 6}))), 3)
	assert.FailsAs(t, assert.ErrOf(part.Root.Commits(ctx, []int64{2, 4})), snapshots.ErrGone, "the history from snapshot 2 on")
}

func TestALogThatGCOvertakesReportsNoDamage(t *testing.T) {
	snapshots.SetCommitsAPage(t, 1)
	written := newLake(t, create("t", "id INT"), drop("t"), create("u", "id INT"))
	lake := open(t, written)

	err := lake.Roots()[0].Log(ctx, nil, 0, func(commit snapshots.Commit) error {
		if commit.Snapshot == 0 {
			written.Apply(keepLast(1))
			written.Apply(drop("u")) // the first snapshot whose history leaves out the expired ones
			written.Apply(keepLast(1))
			collect(written)
		}
		return assert.ErrOf(lake.Latest(ctx))
	})
	assert.FailsAs(t, err, snapshots.ErrGone, "the history from snapshot 1 on")
}

package snapshots_test

import (
	"errors"
	"testing"

	"github.com/rlfs/rlfs/snapshots"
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

	equal(t, "all", must(logged(lake, 0)), []int64{0, 1, 2, 3, 4, 5, 6})
	equal(t, "the last two", must(logged(lake, 2)), []int64{5, 6})
	equal(t, "more than there are", must(logged(lake, 99)), []int64{0, 1, 2, 3, 4, 5, 6})
	equal(t, "a table under all its names", must(logged(lake, 0, "T")), []int64{1, 3})
	equal(t, "the last of a table", must(logged(lake, 1, "t")), []int64{3})
	equal(t, "a dropped table", must(logged(lake, 0, "u")), []int64{2, 4})
	equal(t, "a view", must(logged(lake, 0, "v")), []int64{5})
	equal(t, "two tables", must(logged(lake, 0, "t", "w")), []int64{1, 3, 6})
	for _, last := range []int{0, 1} {
		failsWith(t, errOf(logged(lake, last, "none")), snapshots.ErrNotFound, "there is no table or view main.none")
	}

	written.Apply(tag("kept", 1))
	written.Apply(keepLast(2))
	equal(t, "after an expiry", must(logged(lake, 0)), []int64{1, 5, 6})

	full := errors.New("the pipe is closed")
	failsWith(t, lake.Roots()[0].Log(ctx, nil, 0, func(snapshots.Commit) error { return full }), full, "")
}

func TestACommitShowsOnlyTheChangesThatWereAskedFor(t *testing.T) {
	written := newLake(t, create("t", "id INT"), create("u", "id INT"))
	response := must(written.Try(insert("t", "id", "1", "2"), insert("u", "id", "3")))
	want := snapshots.Change{Schema: "main", Name: "t", Operations: []string{"append"}, RowsInserted: 2, FilesAdded: 1}
	lake := open(t, written)

	var inLog snapshots.Commit
	rig.Check(t, lake.Roots()[0].Log(ctx, []string{"t"}, 1, func(commit snapshots.Commit) error {
		inLog = commit
		return nil
	}))
	equal(t, "in the log", inLog.Changes, []snapshots.Change{want})

	part := tableAtHead(lake).Parts[0]
	record := must(part.Record(ctx))
	equal(t, "described for one table", snapshots.Describe(record, part.State.ID), inLog)
	equal(t, "the count of all its changes", len(snapshots.Describe(record, 0).Changes), 2)
	equal(t, "as the writer answered", snapshots.ChangeOf(response.Changes[0]), want)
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

	equal(t, "the history, which an expiry does not change", must(part.History(ctx)), []int64{1, 2, 4, 5})
	equal(t, "what of it can be read", must(part.KeptHistory(ctx)), []int64{1, 4, 5})
	equal(t, "the count of definitions", len(must(part.Definitions(ctx))), 2)
	equal(t, "the state at 4", must(part.EarlierState(ctx, 4)).Since, 4)
	equal(t, "the state at the oldest, for one before it", must(part.EarlierState(ctx, 1)).Since, 2)

	changes := must(part.ChangesAfter(ctx, 2))
	if changes.After != 3 || len(changes.Inserted) != 1 || changes.Inserted[0].Snapshot != 5 || len(changes.Deleted) != 0 {
		t.Errorf("the changes after 2 are %+v", changes)
	}

	bytes, files, err := part.Root.Usage(ctx)
	rig.Check(t, err)
	equal(t, "the usage", [2]int64{bytes, files}, [2]int64{part.State.Bytes, 2})

	written.Apply(insert("t", "id,x", "3,3"))
	equal(t, "a later snapshot's history", must(tableAtHead(lake).Parts[0].History(ctx)), []int64{4, 5, 6})

	written.Apply(keepLast(1))
	collect(written)
	must(lake.Latest(ctx))
	equal(t, "the count of commits that a history still shows", len(must(part.Root.Commits(ctx, []int64{4, 5, 6}))), 3)
	failsWith(t, errOf(part.Root.Commits(ctx, []int64{2, 4})), snapshots.ErrGone, "the history from snapshot 2 on")
}

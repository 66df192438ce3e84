package snapshots_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/snapshots"
	"github.com/rlfs/rlfs/test/assert"
)

// describeFeed gives the columns and, for each file, its rows and its snapshot: "+2@3" is two rows inserted by snapshot 3.
// A star marks a file that is reshaped, and a question mark one that leaves out the rows which do not fit.
func describeFeed(feed *snapshots.Feed) string {
	var columns []string
	for _, c := range feed.Columns {
		columns = append(columns, c.Name+" "+snapshots.TypeSQL(c))
	}
	return strings.Join(columns, ", ") + ":" + describeSide("+", feed.Inserted) + describeSide("-", feed.Deleted)
}

func describeSide(sign string, files snapshots.FeedFiles) (text string) {
	for _, file := range files {
		text += fmt.Sprintf(" %s%d@%d", sign, file.Rows, file.Snapshot)
		if file.Reshaping != nil {
			text += "*"
		}
		if file.Reshaping != nil && file.Reshaping.OmitMisfits {
			text += "?"
		}
	}
	return text
}

func feedOf(lake *snapshots.Lake, span string) *snapshots.Feed {
	return assert.Must(assert.Must(lake.Span(ctx, span)).Feed(ctx, named("t")))
}

func TestFeeds(t *testing.T) {
	for _, test := range []struct {
		what string
		// After t is made at 1, and has three rows at 2, these are snapshots 3 and on.
		then []string
		want map[string]string
	}{
		{
			what: "rows come and go",
			then: []string{deleteWhere("t", "id = 1"), insert("t", "id,x", "4,4"), `{"compact": {"table": "t"}}`},
			want: map[string]string{
				"1":    "id BIGINT, x INTEGER:",
				"2":    "id BIGINT, x INTEGER: +3@2",
				"0..5": "id BIGINT, x INTEGER: +3@2 +1@4 -1@3",
				"2..3": "id BIGINT, x INTEGER: -1@3",
				"3..3": "id BIGINT, x INTEGER:",
				"5":    "id BIGINT, x INTEGER:",
			},
		},
		{
			what: "a column is renamed",
			then: []string{alter("t", `"rename_column": {"name": "x", "new_name": "y"}`), insert("t", "id,y", "4,4")},
			want: map[string]string{
				"1..2": "id BIGINT, x INTEGER: +3@2",
				"3":    "id BIGINT, y INTEGER:",
				"1..4": "id BIGINT, y INTEGER: +3@2* +1@4",
			},
		},
		{
			what: "the table is renamed away and back",
			then: []string{rename("t", "u"), insert("u", "id,x", "4,4"), rename("u", "t")},
			want: map[string]string{
				"2..4": "id BIGINT, x INTEGER: -3@3",
				"2..5": "id BIGINT, x INTEGER: +3@5 +1@5 -3@3",
			},
		},
		{
			what: "another table with a narrower type takes the name",
			then: []string{drop("t"), create("t", "id INT"), insert("t", "id", "7")},
			want: map[string]string{
				"3":    "id BIGINT, x INTEGER: -3@3",
				"1..5": "id INTEGER: +3@2*? +1@5 -3@3*?",
				"2..5": "id INTEGER: +1@5 -3@3*", // rows that were there at the start cannot be left out
			},
		},
		{
			what: "a restore brings a dropped column back",
			then: []string{alter("t", `"drop_column": {"name": "x"}`), restore("t", 2)},
			want: map[string]string{
				"2..3": "id BIGINT:",
				"2..4": "id BIGINT, x INTEGER: +3@4 -3@3",
			},
		},
	} {
		t.Run(test.what, func(t *testing.T) {
			start := []string{create("t", "id BIGINT, x INT"), insert("t", "id,x", "1,1", "2,2", "3,3")}
			lake := open(t, newLake(t, append(start, test.then...)...))
			for span, want := range test.want {
				assert.Equal(t, span, describeFeed(feedOf(lake, span)), want)
			}
		})
	}
}

func TestAReshapedFileHasANameOfItsOwn(t *testing.T) {
	lake := open(t, newLake(t,
		create("t", "id INT, x INT"),
		insert("t", "id,x", "1,1"),
		alter("t", `"drop_column": {"name": "x"}`),
		restore("t", 2),
	))
	asStored := feedOf(lake, "1..2").Inserted[0]
	reshaped := feedOf(lake, "1..3").Inserted
	assert.Equal(t, "the name of a file as it is stored", asStored.ID, asStored.FileID)

	_, isFound := reshaped.Find(2, reshaped[0].ID)
	assert.Equal(t, "whether it is found by its own name", isFound, true)
	_, isFound = reshaped.Find(2, asStored.ID)
	assert.Equal(t, "whether it is found by the stored file's", isFound, false)
	_, isFound = reshaped.Find(3, reshaped[0].ID)
	assert.Equal(t, "whether it is found under another snapshot", isFound, false)

	assert.Equal(t, "the files as stored", assert.Must(assert.Must(lake.Span(ctx, "1..2")).Changes(ctx, named("t"))).Inserted, []snapshots.ChangedFile{asStored.ChangedFile})
	assert.FailsAs(t, assert.ErrOf(assert.Must(lake.Span(ctx, "1..3")).Changes(ctx, named("t"))), snapshots.ErrInvalid, "changed between snapshots 1 and 3")

	part := tableAtHead(lake).Parts[0]
	assert.Equal(t, "whether it regained a column after 2", assert.Must(part.RegainedColumn(ctx, 2)), true)
	assert.Equal(t, "whether it regained one after 3", assert.Must(part.RegainedColumn(ctx, 3)), false)
}

func TestSpans(t *testing.T) {
	written := newLake(t, create("z", "id INT"), create("s.gone", "id INT"), drop("s.gone"), create("t", "id INT"), view("v", "SELECT 1"))
	lake := open(t, written)

	span := assert.Must(lake.Span(ctx, "2..5"))
	assert.Equal(t, "the tables at either end", assert.Must(span.Schemas(ctx)), map[string][]string{"main": {"t", "z"}, "s": {"gone"}})
	assert.Equal(t, "where the first commit starts", assert.Must(lake.Span(ctx, "0")).From.Label(), "0")
	assert.FailsAs(t, assert.ErrOf(span.Feed(ctx, named("v"))), snapshots.ErrNotFound, "there is no table main.v from snapshot 2 to 5")
	for label, words := range map[string]string{"3..2": "is not a range", "2..": "a snapshot is a number", "2..6": "there is no snapshot 6"} {
		assert.FailsAs(t, assert.ErrOf(lake.Span(ctx, label)), snapshots.ErrNotFound, words)
	}

	assert.Must(span.Feed(ctx, named("t")))
	written.Apply(tag("kept", 2))
	written.Apply(keepLast(2))
	assert.Must(lake.Span(ctx, "5"))
	assert.FailsAs(t, assert.ErrOf(lake.Span(ctx, "4")), snapshots.ErrExpired, "it is whole only from 4 on")
	assert.FailsAs(t, assert.ErrOf(lake.Span(ctx, "2..5")), snapshots.ErrExpired, "it is whole only from 4 on")
	assert.FailsAs(t, assert.ErrOf(span.Feed(ctx, named("t"))), snapshots.ErrExpired, "") // though it is remembered
}

func TestTheFeedOfAUnion(t *testing.T) {
	a := newLake(t, create("t", "id INT"), insert("t", "id", "1"), drop("t"))
	b := newLake(t, create("t", "id INT"), insert("t", "id", "2", "3"), alter("t", `"add_column": {"name": "x", "type": "INT"}`))
	both := union(t, a, b)

	assert.Equal(t, "one root's commit", describeFeed(feedOf(both, "b-2")), "id INTEGER: +2@2")
	assert.Equal(t, "the root that still has it gives the columns", describeFeed(feedOf(both, "a-2,b-1..a-3,b-3")), "id INTEGER, x INTEGER: +2@2* -1@3*")
	assert.FailsAs(t, assert.ErrOf(assert.Must(both.Span(ctx, "a-1,b-1..a-2,b-3")).Feed(ctx, named("t"))), snapshots.ErrDisagree, "")
	for label, words := range map[string]string{"a-1,b-1": "is not one commit", "a-1..b-2": "of the same roots", "a-1,b-2..a-2,b-1": "is not a range"} {
		assert.FailsAs(t, assert.ErrOf(both.Span(ctx, label)), snapshots.ErrNotFound, words)
	}
}

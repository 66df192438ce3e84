package stage

import (
	"fmt"
	"slices"
	"testing"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/test/rig"
)

// threeGroups fills three row groups, whose ids start at 0, 2048 and 4096.
const threeGroups = "SELECT range AS id, md5(range::VARCHAR) AS note FROM range(6144)"

// where picks rows by a predicate on the column id.
func where(predicate string) Selector {
	return Selector{
		Reads: func(c *schema.Column) bool { return c.Name == "id" },
		Pick: func(_ *engine.Session, rows, number string) (string, error) {
			return "SELECT " + number + " FROM " + rows + " WHERE " + predicate, nil
		},
	}
}

func TestCutRewritesOnlyTheRowGroupsThatItDivides(t *testing.T) {
	x := newFixture(t)
	table := x.table("id BIGINT, note VARCHAR")
	file := x.stored(threeGroups, table)
	original := x.chunks(file)

	// wantGroups checks that a file is some of the original's row groups, and that only its footer is new.
	wantGroups := func(f *File, groups []int) {
		t.Helper()
		chunks := x.chunks(f)
		if len(chunks) != 2*len(groups) || f.localBytes() != f.FooterSize {
			t.Fatalf("it has %d chunks, and %d new bytes beside its footer", len(chunks), f.localBytes()-f.FooterSize)
		}
		for i, g := range groups {
			if chunks[fmt.Sprint(i, " note")] != original[fmt.Sprint(g, " note")] {
				t.Errorf("its row group %d is not the original's %d", i, g)
			}
		}
	}

	for _, c := range []struct {
		predicate          string
		picked             int64
		untouched, emptied []int
	}{
		{predicate: "id = 2048", picked: 1, untouched: []int{0, 2}},
		{predicate: "id IN (2047, 6143)", picked: 2, untouched: []int{1}},
		{predicate: "id < 2048", picked: 2048, untouched: []int{1, 2}, emptied: []int{0}},
		{predicate: "id > 4000", picked: 2143, untouched: []int{0}, emptied: []int{2}},
		{predicate: "id % 2 = 0", picked: 3072},
	} {
		t.Log(c.predicate)
		cut, err := x.job.Cut(t.Context(), file, table.Columns, where(c.predicate))
		rig.Check(t, err)
		if cut.Picked != c.picked {
			t.Errorf("picked %d rows, want %d", cut.Picked, c.picked)
		}

		x.duck.Same(x.source(cut.Kept...), "("+threeGroups+" WHERE NOT ("+c.predicate+"))")
		x.duck.Same(x.source(cut.Removed...), "("+threeGroups+" WHERE "+c.predicate+")")
		if c.untouched != nil {
			wantGroups(cut.Kept[0], c.untouched)
		}
		if c.emptied != nil {
			wantGroups(cut.Removed[0], c.emptied)
		}
	}
}

func TestCutKeepsTheOrderOfRows(t *testing.T) {
	x := newFixture(t)
	table := x.table("id BIGINT, note VARCHAR")
	file := x.stored(threeGroups, table)

	cut, err := x.job.Cut(t.Context(), file, table.Columns, where("id % 7 = 0"))
	rig.Check(t, err)
	for _, f := range slices.Concat(cut.Kept, cut.Removed) {
		isSorted := x.duck.Text("SELECT list(id) = list(id ORDER BY id) FROM %s", x.source(f))
		if isSorted != "true" {
			t.Errorf("a file of %d rows has them in another order", f.Rows)
		}
	}
}

func TestCutOfNoRowOrEveryRowMakesNoFile(t *testing.T) {
	x := newFixture(t)
	table := x.table("id BIGINT, note VARCHAR")
	file := x.stored(threeGroups, table)

	for predicate, picked := range map[string]int64{"id < 0": 0, "true": 6144} {
		cut, err := x.job.Cut(t.Context(), file, table.Columns, where(predicate))
		if err != nil || cut.Picked != picked || cut.Kept != nil || cut.Removed != nil {
			t.Errorf("%s gave %+v and %v", predicate, cut, err)
		}
	}
}

func TestStatsKeepRowGroupsFromTheSelector(t *testing.T) {
	x := newFixture(t)
	table := x.table("id BIGINT, note VARCHAR")
	file := x.stored(threeGroups, table)

	// The selector picks all that it sees, so the count shows what it was given.
	for low, want := range map[int64]int64{2047: 6144, 2048: 4096, 6143: 2048, 6144: 0} {
		selector := where("true")
		selector.Reads = func(*schema.Column) bool { return false }
		selector.Condition = &scalar.Condition{Column: table.Columns[0], Range: scalar.Range{Low: scalar.IntKey(low)}}

		count, err := x.job.Count(t.Context(), file, table.Columns, selector)
		if err != nil || count != want {
			t.Errorf("from %d on: got %d and %v, want %d", low, count, err, want)
		}
	}
}

func TestCutAsksItsSelectorOnceAndKeepsThePartition(t *testing.T) {
	x := newFixture(t)
	table := x.table("id BIGINT, k INT", "k")
	const rows = "SELECT range AS id, 7 AS k FROM range(6144)"
	file := x.stored(rows, table)

	cut, err := x.job.Cut(t.Context(), file, table.Columns, where("id < 3000 AND random() < 0.5"))
	rig.Check(t, err)
	x.duck.Same(x.source(slices.Concat(cut.Kept, cut.Removed)...), "("+rows+")")
	x.wantPartitions(cut.Removed, table, fmt.Sprint("7 ", cut.Picked))

	forgetful := where("id = 1")
	forgetful.Forget = true
	cut, err = x.job.Cut(t.Context(), file, table.Columns, forgetful)
	rig.Check(t, err)
	x.wantPartitions(cut.Kept, table, "7 2047", "7 4096")
	if cut.Removed != nil {
		t.Error("the forgotten rows were written")
	}
}

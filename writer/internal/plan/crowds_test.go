package plan_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/test/rig"
	"github.com/rlfs/rlfs/writer/internal/plan"
	"github.com/rlfs/rlfs/writer/internal/plan/plantest"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

func TestThin(t *testing.T) {
	for _, test := range []struct {
		name       string
		rows       []int64
		bytesAFile int64
		keep       int
		want       []int64
	}{
		{name: "equal files all merge", rows: []int64{5, 5, 5, 5}, keep: 2, want: []int64{5, 5, 5, 5}},
		{name: "a large file is spared", rows: []int64{100, 1, 1, 1}, keep: 2, want: []int64{1, 1, 1}},
		{name: "unless too many would be left", rows: []int64{1000, 100, 10, 1}, keep: 2, want: []int64{1, 10, 100}},
		{name: "at least two merge", rows: []int64{1000, 100, 10, 1}, keep: 8, want: []int64{1, 10}},
		{name: "a file of up to half the rows so far joins", rows: []int64{2, 2, 2, 3, 5}, keep: 8, want: []int64{2, 2, 2, 3}},
		{name: "a merge ends past the target", rows: []int64{1, 1, 1, 1, 1}, bytesAFile: stage.TargetSize / 2, keep: 1, want: []int64{1, 1, 1}},
		{name: "and at 4096 files", rows: slices.Repeat([]int64{1}, 5000), keep: 1, want: slices.Repeat([]int64{1}, 4096)},
	} {
		t.Run(test.name, func(t *testing.T) {
			var crowd []catalog.Entry
			for _, rows := range test.rows {
				crowd = append(crowd, catalog.Entry{Rows: rows, Size: test.bytesAFile})
			}

			var got []int64
			for _, entry := range plan.Thin(crowd, test.keep) {
				got = append(got, entry.Rows)
			}
			if !slices.Equal(got, test.want) {
				t.Errorf("chose the files of %v rows, want %v", got, test.want)
			}
		})
	}
}

func TestCrowdsFollowTheTable(t *testing.T) {
	lake := plantest.New(t)
	var crowds plan.Crowds
	expect := func(firstFile uint64, want ...[]uint64) {
		t.Helper()
		found, err := crowds.Look(t.Context(), lake.Catalog(), lake.Table("t"), firstFile)
		rig.Check(t, err)

		var got [][]uint64
		for crowd := range maps.Values(found) {
			var numbers []uint64
			for _, entry := range crowd {
				numbers = append(numbers, entry.Number)
			}
			got = append(got, numbers)
		}
		slices.SortFunc(got, slices.Compare)
		if !slices.EqualFunc(got, want, slices.Equal) {
			t.Errorf("the crowds from file %d on are %v, want %v", firstFile, got, want)
		}
	}

	lake.Must(`append {table: "t" create: true files {data: "k\n1\n"} files {data: "k\n2\n"} files {data: "k\n1\n2\n"}}`)
	expect(0, []uint64{1, 2, 3})

	// New keys void what the last look found. The older files have no partition on record, so they are in no crowd.
	lake.Must(`alter {table: "t" partition_by {keys: "k"}}`)
	expect(0)

	lake.Must(`append {table: "t" files {data: "k\n1\n"} files {data: "k\n2\n"} files {data: "k\n1\n"}}`)
	expect(0, []uint64{4, 6}, []uint64{5})
	expect(6, []uint64{6})
}

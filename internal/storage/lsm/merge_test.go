package lsm

import (
	"slices"
	"testing"

	"github.com/rlfs/rlfs/internal/storage/store/storetest"
)

func TestWhichRunsAreDueForAMerge(t *testing.T) {
	sized := func(size int64) layer { return layer{run: &run{size: size, pairs: 100}} }
	deleting := func(keys int64) layer { return layer{run: &run{size: 1, pairs: keys, tombstones: keys}} }

	for _, c := range []struct {
		name string
		runs []layer // newest first
		want int
	}{
		{name: "one run", runs: []layer{sized(1)}, want: 0},
		{name: "less than a quarter", runs: []layer{sized(24), sized(100)}, want: 0},
		{name: "a quarter", runs: []layer{sized(25), sized(100)}, want: 2},
		{name: "only the newest", runs: []layer{sized(1), sized(3), sized(20), sized(500)}, want: 2},
		{name: "a quarter between them", runs: []layer{sized(2), sized(23), sized(100)}, want: 3},
		{name: "a few keys deleted", runs: []layer{deleting(24), sized(100)}, want: 0},
		{name: "a quarter deleted", runs: []layer{deleting(25), sized(100)}, want: 2},
	} {
		if got := dueRuns(c.runs); got != c.want {
			t.Errorf("%s: got %d, want %d", c.name, got, c.want)
		}
	}
}

func TestAFlushLeavesALargeRunAlone(t *testing.T) {
	memory := layer{mem: newMemtable()}
	small := layer{run: &run{size: Sizes.Absorbed}}
	large := layer{run: &run{size: Sizes.Absorbed + 1}}

	var groups []int
	for rest := []layer{memory, small, large, large, memory, small, small}; len(rest) > 0; {
		count := flushedTogether(rest)
		groups = append(groups, count)
		rest = rest[count:]
	}
	if !slices.Equal(groups, []int{2, 1, 1, 3}) {
		t.Errorf("got groups of %v", groups)
	}
}

func TestPurgeLeavesOnlyWhatIsLive(t *testing.T) {
	objects, _ := newBusyRoot(t)
	w := takeOver(t, objects)
	batch, release := w.Begin()
	defer release()
	for it := w.View().Scan(t.Context(), "", lastKey); it.Next(); {
		batch.Delete(it.Key())
	}
	batch.Put("kept", nil)
	check(t, w.Commit(batch))

	check(t, w.Purge(t.Context()))
	layers := openReader(t, objects).View().layers
	if len(layers) != 1 || layers[0].run.pairs != 1 || layers[0].run.tombstones != 0 {
		t.Errorf("there are %d layers, and the first is %+v", len(layers), layers[0].run)
	}
}

func TestALargeCommitGoesToSSTsThatItsEntryNames(t *testing.T) {
	objects := newRoot(t, &storetest.Memory{})
	w := takeOver(t, objects)
	batch, release := w.Begin()
	defer release()
	batch.Put("large", make([]byte, Sizes.InlinePairs))
	check(t, w.Commit(batch))

	entry, err := readEntry(t.Context(), objects, w.View().seq)
	check(t, err)
	if len(entry.Runs) != 1 || len(entry.Pairs) != 0 {
		t.Errorf("the entry has %d runs, and %d bytes of pairs", len(entry.Runs), len(entry.Pairs))
	}
}

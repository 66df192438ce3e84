package capture

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/test/rig"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

func TestWhichCrowdsAPassMerges(t *testing.T) {
	const mib = 1 << 20
	type crowd struct {
		files    int
		fileSize int64
	}

	for _, c := range []struct {
		name   string
		crowds []crowd
		// want is how many files are chosen, by the position of their crowd.
		want map[uint64]int
	}{
		{name: "only the crowded", crowds: []crowd{{files: 15}, {files: 16}, {files: 20}}, want: map[uint64]int{1: 16, 2: 20}},
		{name: "the fullest, up to so many files", crowds: []crowd{{files: 16}, {files: 2000}, {files: 2096}}, want: map[uint64]int{1: 2000, 2: 2096}},
		{
			name:   "the fullest, up to so many bytes",
			crowds: []crowd{{files: 16}, {files: 32, fileSize: 4 * mib}, {files: 64, fileSize: 2 * mib}},
			want:   map[uint64]int{1: 32, 2: 64},
		},
	} {
		crowds := map[string][]catalog.Entry{}
		for i, crowd := range c.crowds {
			var file catalog.Entry
			file.Number = uint64(i)
			file.Rows = 1
			file.Size = crowd.fileSize
			for range crowd.files {
				crowds[fmt.Sprint(i)] = append(crowds[fmt.Sprint(i)], file)
			}
		}

		got := map[uint64]int{}
		for _, file := range choose(crowds) {
			got[file.Number]++
		}
		if !maps.Equal(got, c.want) {
			t.Errorf("%s: got %v", c.name, got)
		}
	}
}

// failingTidier is one whose every pass fails, and is counted.
func failingTidier(t *testing.T, passes *int) *tidier {
	streams := New(Writer{
		Life:   t.Context(),
		Logger: slog.New(slog.DiscardHandler),
		Read: func(context.Context, func(*catalog.Catalog) error) error {
			*passes++
			return errors.New("the store is down")
		},
	})
	t.Cleanup(streams.Wait)
	return streams.tidier(destination{table: 1})
}

func TestWhenABatchMustWaitForAMerge(t *testing.T) {
	for _, c := range []struct {
		name string
		// The partition had counted files at the last look, and arrived more have come since. The batch adds some.
		counted, arrived, adds int
		waits                  bool
	}{
		{name: "it just fits", counted: 29, adds: 1},
		{name: "it is one too many", counted: 30, adds: 1, waits: true},
		{name: "batches since the last look count", counted: 20, arrived: 10, adds: 1, waits: true},
		{name: "each of its files counts", counted: 28, adds: 3, waits: true},
		{name: "no merge would make room for it", counted: 16, adds: 40},
	} {
		var passes int
		tidier := failingTidier(t, &passes)
		tidier.counted = map[string]int{"p": c.counted, "another": 100}
		tidier.arrivals[&arrival{files: map[string]int{"p": c.arrived}}] = true

		pass := tidier.admit(&arrival{files: map[string]int{"p": c.adds}})
		if waits := pass != nil; waits != c.waits {
			t.Errorf("%s: got %t", c.name, waits)
		}
	}
}

func TestBatchesGoOnWhileMergingFails(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var passes int
		tidier := failingTidier(t, &passes)
		commitBatches := func(wantPasses int) {
			t.Helper()
			for snapshot := range int64(2 * crowdLimit) {
				arrival, err := tidier.makeRoom(t.Context(), []*stage.File{{}})
				rig.Check(t, err)
				tidier.land(arrival, snapshot)
			}
			synctest.Wait()
			if passes != wantPasses {
				t.Errorf("there have been %d passes, want %d", passes, wantPasses)
			}
		}

		commitBatches(1)
		time.Sleep(shortestRest)
		commitBatches(2)
	})
}

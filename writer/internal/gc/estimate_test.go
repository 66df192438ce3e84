package gc_test

import (
	"slices"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/rlfs/rlfs/internal/storage/lsm"
	"github.com/rlfs/rlfs/test/rig"
	"github.com/rlfs/rlfs/writer/internal/gc"
)

func TestEstimateOnlyReads(t *testing.T) {
	l := newLake(t)
	l.Put("in/a", l.Parquet("SELECT 1 AS id"))
	written := l.write(appendOne)
	l.Must(`append {table: "t" files {object: "in/a" gc_may_delete: true}}`, `drop {table: "t"}`, expireAll)
	abandoned := gc.ObjectKey(l.Log.View().Lake(), lsm.Serial{Epoch: l.Log.Epoch() - 1, Count: 1}, ".pack")
	l.Put(abandoned, []byte("1234"))

	before := l.Keys("")
	estimate, err := gc.Estimate(t.Context(), l.Places.Root, l.Catalog(), l.Now.Add(2*time.Hour), time.Hour)
	rig.Check(t, err)
	if after := l.Keys(""); !slices.Equal(after, before) {
		t.Errorf("the keys changed from %q to %q", before, after)
	}

	report := l.expectDeleted(2*time.Hour, time.Hour, written[0], "in/a", abandoned)
	estimate.Catalog = report.Catalog // a run adds to the catalog's garbage
	if !proto.Equal(estimate, report) {
		t.Errorf("the estimate is %v, but gc freed %v", estimate, report)
	}
}

// An estimate does not know the running writer's requests, so it counts none of that writer's objects as abandoned.
func TestEstimateSparesTheRunningWriter(t *testing.T) {
	l := newLake(t)
	rig.Check(t, l.Request(appendOne).Plan())
	expect := func(want int64) {
		t.Helper()
		estimate, err := gc.Estimate(t.Context(), l.Places.Root, l.Catalog(), l.Now.Add(2*time.Hour), time.Hour)
		rig.Check(t, err)
		if estimate.Abandoned.Objects != want {
			t.Errorf("%d objects count as abandoned, want %d", estimate.Abandoned.Objects, want)
		}
	}

	expect(0)
	rig.Check(t, l.Log.Close(t.Context()))
	expect(1)
}

package gc_test

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/storage/lsm"
	"github.com/rlfs/rlfs/test/rig"
	"github.com/rlfs/rlfs/writer/internal/gc"
	"github.com/rlfs/rlfs/writer/internal/plan/plantest"
)

func TestSweep(t *testing.T) {
	l := newLake(t)
	l.write(appendOne)
	id, epoch := l.Log.View().Lake(), l.Log.Epoch()
	l.floor = &lsm.Serial{Epoch: epoch, Count: 10}

	abandoned := []string{
		gc.ObjectKey(id, lsm.Serial{Epoch: epoch - 1, Count: 99}, ".parquet"),
		gc.ObjectKey(id, lsm.Serial{Epoch: epoch, Count: 9}, ".pack"),
		fmt.Sprintf("writer/%016x", epoch-1),
		fmt.Sprintf("writer/%016x-yield", epoch-1),
		"tmp/rlfs-123",
	}
	spared := []string{
		gc.ObjectKey(id, *l.floor, ".pack"),
		gc.ObjectKey(id, lsm.Serial{Epoch: epoch + 1, Count: 1}, ".pack"), // a successor's
		gc.ObjectKey([]byte("another lake"), lsm.Serial{Epoch: epoch, Count: 2}, ".pack"),
		gc.ObjectKey(id, lsm.Serial{Epoch: epoch, Count: 2}, ".parquet.bak"),
		fmt.Sprintf("writer/%016x", epoch),
		fmt.Sprintf("writer/%016x", epoch+1),
		"writer/notes",
		"data/mine.parquet",
		"tmp/mine",
		"mine.parquet",
	}
	for _, key := range slices.Concat(abandoned, spared) {
		l.Put(key, []byte("1234"))
	}

	l.expectDeleted(time.Minute, time.Hour)
	report := l.expectDeleted(2*time.Hour, time.Hour, abandoned...)
	if want := (&api.Freed{Objects: 5, Bytes: 20}); !proto.Equal(report.Abandoned, want) {
		t.Errorf("freed %v, want %v", report.Abandoned, want)
	}
}

func TestUploadInProgressStays(t *testing.T) {
	l := newLake(t)
	rig.Check(t, l.Request(appendOne).Plan()) // and never applied
	abandoned := l.Keys(gc.DataFolder)

	l.floor = new(l.NextObject())
	inProgress := l.Request(appendTwo)
	rig.Check(t, inProgress.Plan())
	l.expectDeleted(0, 0, abandoned...)

	rig.Check(t, l.Commit(t.Context(), inProgress.Apply))
	l.floor = nil
	l.expectDeleted(0, 0)
}

// A request whose caller has given up has ended, and is below the floor, but its commit may still be in the loop.
func TestSweepSeesCommitsAheadOfItsOwn(t *testing.T) {
	l := newLake(t)
	late := l.Request(appendOne)
	rig.Check(t, late.Plan())
	want := l.Keys(gc.DataFolder)

	commit := func(ctx context.Context, edit plantest.Edit) error {
		if late.Result == nil {
			rig.Check(t, l.Commit(ctx, late.Apply))
		}
		return l.Commit(ctx, edit)
	}
	_, err := gc.Run(t.Context(), l.Places.Root, gc.Writer{Log: l.Log, Commit: commit, Floor: l.NextObject()}, l.Now, 0)
	rig.Check(t, err)

	if got := l.Keys(gc.DataFolder); !slices.Equal(got, want) {
		t.Errorf("the data objects are %q, want %q", got, want)
	}
}

package service

import (
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/test/rig"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

func TestGCSparesAnUncommittedObjectUntilItsJobEnds(t *testing.T) {
	withFixture(t, func(x *fixture) {
		storeBytes := func(size int) (end func()) {
			j, end := x.s.newJob("")
			file, err := j.FromBytes(make([]byte, size))
			rig.Check(x, err)
			rig.Check(x, j.Store(x.Context(), []*stage.File{file}))
			return end
		}
		wantFreed := func(when string, want int64) {
			x.Helper()
			report, err := x.s.Collect(x.Context(), &api.CollectRequest{Grace: durationpb.New(0)})
			rig.Check(x, err)
			if got := report.Abandoned.Bytes; got != want {
				x.Errorf("%s: it freed %d bytes, want %d", when, got, want)
			}
		}

		endFirst := storeBytes(10)
		endSecond := storeBytes(200)
		wantFreed("while both run", 0)
		endFirst()
		wantFreed("after the first", 10)
		endSecond()
		wantFreed("after the second", 200)

		_, err := x.s.Collect(x.Context(), &api.CollectRequest{Grace: durationpb.New(-time.Second)})
		x.wantError(err, fault.Usage, "cannot be negative")
	})
}

func TestFilesStayReservedUntilTheirJobEnds(t *testing.T) {
	withFixture(t, func(x *fixture) {
		reserve := func(table, below uint64) (end func()) {
			j, end := x.s.newJob("")
			x.s.reserve(j, table, below)
			return end
		}
		endLow, endHigh, endOther := reserve(1, 5), reserve(1, 9), reserve(2, 20)
		defer endOther()

		got := [3]uint64{x.s.firstFreeFile(1)}
		endHigh()
		got[1] = x.s.firstFreeFile(1)
		endLow()
		got[2] = x.s.firstFreeFile(1)
		if got != [3]uint64{9, 5, 0} {
			x.Errorf("the first free file was %v", got)
		}
	})
}

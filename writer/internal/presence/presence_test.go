package presence

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/internal/storage/store"
)

func TestAnOldHeartbeatIsNoDeathAfterAnOutage(t *testing.T) {
	location, _ := store.Parse(t.TempDir())
	synctest.Test(t, func(t *testing.T) {
		objects, _ := store.Open(t.Context(), location)
		writer := &records.WriterInfo{OpenedMicros: time.Now().Add(-time.Hour).UnixMicro()}
		var watch Watch
		expect := func(when string, want State) {
			got, err := watch.Check(t.Context(), objects, 1, writer)
			if got != want || err != nil {
				t.Errorf("%s: got state %d and %v, want %d", when, got, err, want)
			}
		}

		expect("at a first look", Dead)
		watch.Restart()
		expect("after an outage", Doubtful)
		time.Sleep(Expiry + time.Second)
		expect("after a silence that was watched", Dead)
	})
}

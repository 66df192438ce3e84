package blockcache

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"
)

func TestFlightsLeaveRoomForTheChecksumsThatTheyWaitFor(t *testing.T) {
	inFakeTime(t, func(f *fixture) {
		cache := f.open("", 0)
		catalog := f.variant(f.object("sst", cache.maxRequest), withoutChecksums)
		fromCatalog := func(source *Source) {
			known := source.Checksums
			source.Checksums = func(ctx context.Context, first, count int64) ([]uint32, error) {
				time.Sleep(time.Second) // until the others have taken all the room that they can
				f.readWhole(cache, catalog)
				return known(ctx, first, count)
			}
		}

		var objects []*Object
		for i := range 8 {
			objects = append(objects, f.variant(f.object(fmt.Sprint(i), cache.maxRequest), fromCatalog))
		}
		var readers sync.WaitGroup
		for _, object := range objects {
			readers.Go(func() { f.readWhole(cache, object) })
		}

		stuck := time.AfterFunc(time.Minute, func() {
			f.Error("the reads wait for each other")
			cache.stop()
		})
		readers.Wait()
		stuck.Stop()
	})
}

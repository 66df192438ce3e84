package blockcache_test

import (
	"context"
	"fmt"
	"log"
	"slices"

	"github.com/rlfs/rlfs/blockcache"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/internal/storage/store/storetest"
)

func ExampleCache_NewFile() {
	ctx := context.Background()
	objects := store.New(store.Location{}, &storetest.Memory{})
	if err := objects.PutBytes(ctx, "pack", []byte("keep DROP these")); err != nil {
		log.Fatal(err)
	}

	cache, err := blockcache.New(blockcache.Options{Memory: 64 << 20})
	if err != nil {
		log.Fatal(err)
	}
	defer cache.Close()

	pack := blockcache.NewObject(blockcache.Source{Store: objects, Key: "pack", Size: 15})
	file := cache.NewFile([]blockcache.Extent{{Object: pack, Length: 5}, {Object: pack, Offset: 10, Length: 5}})
	pieces, err := file.Read(ctx, 0, file.Size())
	if err != nil {
		log.Fatal(err)
	}

	fmt.Printf("%s, in %d request\n", slices.Concat(pieces...), objects.Counts.Gets.Load())
	// Output: keep these, in 1 request
}

package blockcache_test

import (
	"cmp"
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
	cache, err := blockcache.New(blockcache.Options{Memory: 64 << 20})
	if err = cmp.Or(err, objects.PutBytes(ctx, "pack", []byte("keep DROP these"))); err != nil {
		log.Fatal(err)
	}
	defer cache.Close()
	pack := blockcache.NewObject(blockcache.Source{Store: objects, Key: "pack", Size: 15})
	file := cache.NewFile([]blockcache.Extent{{Object: pack, Length: 5}, {Object: pack, Offset: 10, Length: 5}})
	pieces, err := file.Read(ctx, 0, file.Size())
	fmt.Println(string(slices.Concat(pieces...)), objects.Counts.Gets.Load(), err)
	// Output: keep these 1 <nil>
}

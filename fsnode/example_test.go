package fsnode_test

import (
	"context"
	"log"
	"os"
	"os/signal"

	"github.com/rlfs/rlfs/fsnode"
	"github.com/rlfs/rlfs/snapshots"
)

// This serves a lake until it is interrupted or unmounted.
func ExampleStart() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	roots, err := snapshots.Open(ctx, []string{"s3://bucket/lake"}, snapshots.Options{CacheDir: "cache", CacheSize: 10 << 30})
	if err != nil {
		log.Fatal(err)
	}
	defer roots.Close()

	mount, err := fsnode.Start(roots, "mnt", fsnode.Options{})
	if err != nil {
		log.Print(err)
		return
	}
	if err := mount.Wait(ctx); err != nil {
		log.Print(err)
	}
}

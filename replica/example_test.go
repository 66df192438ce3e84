package replica_test

import (
	"context"
	"fmt"
	"log"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/rlfs/rlfs/replica"
	"github.com/rlfs/rlfs/snapshots"
)

func ExamplePool_Query() {
	ctx := context.Background()
	roots, err := snapshots.Open(ctx, []string{"s3://bucket/lake"}, snapshots.Options{CacheDir: "cache"})
	if err != nil {
		log.Fatal(err)
	}
	defer roots.Close()

	pool, err := replica.New(roots, replica.Options{Indexes: []string{"orders.id"}})
	if err != nil {
		log.Fatal(err)
	}
	defer pool.Close()

	answer, err := pool.Query(ctx, "FROM orders WHERE id = ?", []*structpb.Value{structpb.NewNumberValue(42)}, 10)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(answer.Rows)
}

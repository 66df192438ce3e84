package snapshots_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/rlfs/rlfs/snapshots"
)

func ExampleLake_AtTime() {
	ctx := context.Background()
	roots, err := snapshots.Open(ctx, []string{"s3://bucket/lake"}, snapshots.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer roots.Close()

	yesterday, err := roots.Whole().AtTime(ctx, time.Now().AddDate(0, 0, -1))
	if errors.Is(err, snapshots.ErrNotFound) {
		fmt.Println("the lake keeps no snapshot that old")
		return
	}
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("@snapshot/" + yesterday.Label())
}

func ExampleParseInstant() {
	instant, _ := snapshots.ParseInstant("2026-12-25T10:00:00+01:00")
	fmt.Println(instant.UTC())
	// Output: 2026-12-25 09:00:00 +0000 UTC
}

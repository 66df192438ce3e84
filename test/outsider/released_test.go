package outsider

import (
	"testing"
	"time"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/fsnode"
	"github.com/rlfs/rlfs/writer"
	"github.com/rlfs/rlfs/writer/client"
)

// This file and lake_test.go use only what the first release had. They must go on passing unchanged.

var _ = fsnode.Options{} == fsnode.Options{}

// These types are now aliases, and apidiff does not look inside those.
var _ = writer.Status{
	Root:         "lake",
	LakeID:       "id",
	Format:       int(1),
	Head:         int64(1),
	HeadTime:     time.Time{},
	Oldest:       int64(1),
	Tags:         map[string]int64{},
	Writer:       &writer.Holder{Live: true, Host: "host", PID: int64(1), Socket: "socket", LastSeen: time.Time{}},
	StoredBytes:  int64(1),
	AdoptedBytes: int64(1),
	CatalogBytes: int64(1),
	Collectable:  &api.CollectResponse{},
	Tables: []writer.TableStatus{{
		Table:                "orders",
		Rows:                 int64(1),
		Files:                int64(1),
		Bytes:                int64(1),
		FilesAfterCompaction: int64(1),
		StraddlingFiles:      int64(1),
		DeadBytes:            int64(1),
	}},
}

func TestAProgramOfTheFirstRelease(t *testing.T) {
	lake := newLake(t)

	point, err := lake.roots.At(t.Context(), "1")
	check(t, err)
	tables, _, _, err := point.Definitions(t.Context())
	check(t, err)
	table, err := point.Table(t.Context(), tables[0])
	check(t, err)

	rows, files, _ := table.Totals()
	if rows != 2 || files != 1 {
		t.Errorf("snapshot 1 has %d rows in %d files, want 2 in 1", rows, files)
	}
	if name := table.Columns()[1].Name; name != "city" {
		t.Errorf("the second column is %s, want city", name)
	}

	stale := appendCSV("orders", "id,city\n4,Riga\n")
	stale.IfSnapshot = new(int64(1))
	_, err = lake.writer.Commit(t.Context(), stale)
	if !client.IsConflict(err) {
		t.Errorf("a commit on top of an old snapshot gave %v, want a conflict", err)
	}
}

package main

import (
	"strings"
	"testing"
	"time"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/job/verify"
	"github.com/rlfs/rlfs/snapshots"
	"github.com/rlfs/rlfs/test/rig"
	"github.com/rlfs/rlfs/writer"
)

func TestALineOfTheLog(t *testing.T) {
	commit := snapshots.Commit{
		Snapshot: 12,
		Time:     "2026-01-02T03:04:05.678901Z",
		Message:  "two\nlines",
		Changes: []snapshots.Change{
			{Operations: []string{"init"}},
			{Schema: "main", Name: "t", Operations: []string{"delete", "append"}, RowsInserted: 1200, RowsDeleted: 3},
		},
	}
	expectText(t, "the line", commitText(commit), `12   2026-01-02T03:04:05Z  -  init; delete, append main.t +1,200 -3  # two\nlines`)
}

func TestStatusAsText(t *testing.T) {
	status := &writer.Status{
		Root:        "/lake",
		Format:      1,
		Head:        9,
		HeadTime:    time.Now().Add(-150 * time.Minute),
		Tags:        map[string]int64{"first": 1},
		Writer:      &writer.Holder{Live: true, Host: "here", PID: 42},
		StoredBytes: 2048,
		Collectable: &api.CollectResponse{Data: &api.Freed{Objects: 1, Bytes: 5}},
		Tables: []writer.TableStatus{
			{Table: "main.a", Rows: 1000, Files: 1, Bytes: 10, FilesAfterCompaction: 1},
			{Table: "main.b", Rows: 5, Files: 4, Bytes: 20, FilesAfterCompaction: 2, StraddlingFiles: 1, DeadBytes: 7},
		},
	}
	expectText(t, "the status", statusText(status), `root     /lake (format 1)
head     9, 2 hours ago
oldest   0, and 1 tag
writer   one command, process 42 on here
data     2.0 KiB for all kept snapshots, and 0 B adopted in place
catalog  0 B
gc       would free 5 B in 1 object now

TABLE   ROWS   FILES  SIZE  COMPACT WOULD
main.a  1,000  1      10 B  gain nothing
main.b  5      4      20 B  leave 2 files, split 1 file, release 7 B`)
}

func TestVerifyNamesEachObjectOnce(t *testing.T) {
	report := &verify.Report{CatalogObjects: 1, DataObjects: 2, DataBytes: 30, Problems: []verify.Problem{
		{Object: "data/a", Message: "it is short", Affects: []verify.Effect{{Table: "main.t", From: 1, To: 4}}},
		{Object: "data/b", Message: "data/b is missing"},
	}}
	expectText(t, "the report", verifyText(report), `data/a: it is short
  affects main.t at snapshots 1 to 4
data/b is missing
checked 1 catalog object, and 30 B in 2 data objects: 2 problems`)
}

func TestResultsAsJSON(t *testing.T) {
	freed := &api.CollectResponse{
		Data:      &api.Freed{Objects: 1, Bytes: 10},
		Abandoned: &api.Freed{Objects: 2, Bytes: 20},
		Catalog:   &api.Freed{Objects: 4, Bytes: 40},
		Records:   9,
	}

	for _, c := range []struct {
		name  string
		value any
		want  string
	}{
		{
			name: "lists are never null", value: newCommitJSON(&api.CommitResponse{Snapshot: 3, Oldest: 1, Replayed: true}),
			want: `{"snapshot":3,"committed":false,"replayed":true,"oldest":1,"changes":[],"notices":[]}`,
		},
		{
			name: "gc's total comes first", value: newFreedJSON(freed),
			want: `{"objects":7,"bytes":70,"data":{"objects":1,"bytes":10},"abandoned":{"objects":2,"bytes":20},"catalog":{"objects":4,"bytes":40},"records":9}`,
		},
	} {
		var out strings.Builder
		rig.Check(t, writeJSON(&out, c.value))
		expectText(t, c.name, out.String(), c.want+"\n")
	}
}

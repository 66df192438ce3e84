package gc_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/storage/lsm"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/test/rig"
	"github.com/rlfs/rlfs/writer/internal/gc"
	"github.com/rlfs/rlfs/writer/internal/plan/plantest"
)

const (
	appendOne  = `append {table: "t" files {data: "id\n1\n"}}`
	appendTwo  = `append {table: "t" files {data: "id\n2\n"}}`
	deleteAll  = `delete {table: "t" where: "true"}`
	afterGrace = time.Hour + time.Minute
)

func TestDataGoesAfterExpiryAndGrace(t *testing.T) {
	l := newLake(t)
	gone := l.write(appendOne)
	l.write(appendTwo)
	l.Must(`delete {table: "t" where: "id = 1"}`)
	size, err := l.Places.Root.Stat(t.Context(), gone[0])
	rig.Check(t, err)

	l.expectDeleted(0, 0) // snapshots 2 and 3 are kept

	// The grace runs from the expiry, however old the file is.
	l.Now = l.Now.Add(24 * time.Hour)
	l.Must(expireAll)
	l.expectDeleted(59*time.Minute, time.Hour)
	report := l.expectDeleted(afterGrace, time.Hour, gone...)
	if want := (&api.Freed{Objects: 1, Bytes: size.Size}); !proto.Equal(report.Data, want) {
		t.Errorf("freed %v, want %v", report.Data, want)
	}

	if again := l.expectDeleted(afterGrace, time.Hour); again.Records != 0 {
		t.Errorf("a second run found %d more dead records", again.Records)
	}
}

func TestNoGraceHeedsNoClock(t *testing.T) {
	l := newLake(t)
	gone := l.write(appendOne)
	l.Must(deleteAll, expireAll)

	l.expectDeleted(-24*time.Hour, 0, gone...)
}

func TestTagKeepsData(t *testing.T) {
	l := newLake(t)
	tagged := l.write(appendOne)
	l.Must(`tag {name: "keep"}`)
	untagged := l.write(appendTwo)
	l.Must(deleteAll, expireAll)
	l.expectDeleted(0, 0, untagged...)

	l.Must(`tag {name: "keep" delete: true}`)
	l.expectDeleted(time.Minute, time.Hour)
	l.expectDeleted(afterGrace, time.Hour, tagged...)
}

func TestPackGoesWithItsLastFile(t *testing.T) {
	l := newLake(t)
	pack := l.write(`append {table: "t" files {data: "id\n1\n"} files {data: "id\n2\n"}}`)

	l.Must(`delete {table: "t" where: "id = 1"}`, expireAll)
	l.expectDeleted(0, 0)

	l.Must(deleteAll, expireAll)
	l.expectDeleted(0, 0, pack...)
}

func TestDeletedRowsGoAndSurvivorsStay(t *testing.T) {
	l := newLake(t)
	original := l.write(`append {table: "t" files {data: "id\n1\n2\n"}}`)
	written := l.write(`delete {table: "t" where: "id = 1"}`)
	deletedRows := written[1] // the survivors are stored first
	l.Must(expireAll)

	l.expectDeleted(0, 0, original[0], deletedRows)
}

func TestRestoreKeepsData(t *testing.T) {
	l := newLake(t)
	l.Must(appendOne, deleteAll, `restore {table: "t" to: 2}`, expireAll)

	l.expectDeleted(0, 0)
}

func TestRegisteredObjectsGoOnlyWithLeave(t *testing.T) {
	l := newLake(t)
	data := l.Parquet("SELECT 1 AS id")
	for _, key := range []string{"in/allowed", "in/not-allowed", "in/disputed", "in/rewritten", "in/missing"} {
		l.Put(key, data)
	}
	l.Must(
		`append {table: "t" files {object: "in/not-allowed"} files {object: "in/disputed"}}`,
		`append {table: "u" create: true files {object: "in/disputed" gc_may_delete: true}}`,
		`append {table: "u" files {object: "in/allowed" gc_may_delete: true}}`,
		`append {table: "u" files {object: "in/rewritten" gc_may_delete: true} files {object: "in/missing" gc_may_delete: true}}`,
	)
	l.expectDeleted(0, 0)

	l.Must(`drop {table: "t"}`, `drop {table: "u"}`, expireAll)
	l.Put("in/rewritten", data)
	rig.Check(t, l.Places.Root.Delete(t.Context(), "in/missing"))
	l.expectDeleted(0, 0, "in/allowed")

	// A gc that was paused may yet delete whatever has that name, so no commit may use it again.
	l.Put("in/allowed", data)
	r := l.Request(`append {table: "v" create: true files {object: "in/allowed"}}`)
	rig.Check(t, r.Plan())
	if err := l.Commit(t.Context(), r.Apply); !fault.Conflict.Is(err) {
		t.Errorf("naming a condemned object gave %v, want a conflict", err)
	}
	l.expectDeleted(0, 0)
}

func TestOutsideObjectStays(t *testing.T) {
	l := newLake(t)
	folder, err := store.RealPath(t.TempDir())
	rig.Check(t, err)
	path := filepath.Join(folder, "outside.parquet")
	rig.Check(t, os.WriteFile(path, l.Parquet("SELECT 1 AS id"), 0o600))
	rig.Check(t, l.Places.AllowAll(t.Context(), []string{folder}))

	// The service would refuse this leave. gc must not rely on that.
	l.Must(fmt.Sprintf(`append {table: "t" files {url: %q gc_may_delete: true}}`, path), `drop {table: "t"}`, expireAll)
	l.expectDeleted(0, 0)

	_, err = os.Stat(path)
	rig.Check(t, err)
}

func TestNothingGoesBeforeItsCommit(t *testing.T) {
	l := newLake(t)
	l.Must(appendOne, deleteAll, expireAll)
	l.Put("tmp/rlfs-123", []byte("x"))
	before := l.Keys("")

	fenced := errors.New("another writer has the root")
	neverLands := func(_ context.Context, edit plantest.Edit) error {
		rig.Check(t, l.Rehearse(edit, func() {}))
		return fenced
	}
	_, err := gc.Run(t.Context(), l.Places.Root, gc.Writer{Log: l.Log, Commit: neverLands, Floor: l.NextObject()}, l.Now, 0)
	if !errors.Is(err, fenced) {
		t.Errorf("got %v, want %v", err, fenced)
	}
	if deleted := without(before, l.Keys("")); len(deleted) > 0 {
		t.Errorf("gc deleted %q", deleted)
	}
}

func TestNextRunFinishesAFailedOne(t *testing.T) {
	for name, add := range map[string]func(*lake) string{
		"written": func(l *lake) string { return l.write(appendOne)[0] },
		"registered": func(l *lake) string {
			l.Put("in/a", l.Parquet("SELECT 1 AS id"))
			l.Must(`append {table: "t" files {object: "in/a" gc_may_delete: true}}`)
			return "in/a"
		},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLake(t)
			key := add(l)
			l.Must(`drop {table: "t"}`, expireAll)

			l.backend.key = key
			if _, err := l.run(0, 0); !errors.Is(err, store.ErrDenied) {
				t.Errorf("got %v, want the store's refusal", err)
			}

			l.backend.key = ""
			l.expectDeleted(0, 0, key)
		})
	}
}

// The catalog's old SSTs hold the stats of deleted files, so they go too, but not while a request reads them.
func TestPinKeepsOldCatalog(t *testing.T) {
	l := newLake(t)
	gone := l.write(appendOne)
	l.Must(deleteAll, expireAll)
	rig.Check(t, l.Log.Purge(t.Context()))
	old := l.Keys(lsm.SSTFolder)

	_, release := l.Log.Pin()
	l.Places.Root.Patience = time.Second // how long gc waits for the pin
	report := l.expectDeleted(0, 0, gone...)
	if len(report.Notices) != 1 || !strings.Contains(report.Notices[0], "run gc again") {
		t.Errorf("the notices are %q, want one that says to run gc again", report.Notices)
	}
	deleted := without(old, l.Keys(lsm.SSTFolder))
	if kept := without(old, deleted); len(kept) != 1 {
		t.Errorf("of the old SSTs, %q are left, want the one that is pinned", kept)
	}

	release()
	l.Places.Root.Patience = time.Minute
	l.expectDeleted(0, 0)
	deleted = without(old, l.Keys(lsm.SSTFolder))
	if !slices.Equal(deleted, old) {
		t.Errorf("of the old SSTs %q, only %q are gone", old, deleted)
	}
}

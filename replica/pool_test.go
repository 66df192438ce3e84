package replica

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/snapshots"
	"github.com/rlfs/rlfs/test/assert"
	"github.com/rlfs/rlfs/test/rig"
	"github.com/rlfs/rlfs/test/testlake"
)

// threeTables makes a lake with the empty tables a, b and c.
func threeTables(t *testing.T) *testlake.Lake {
	return newLake(t, create("a", "id INT"), create("b", "id INT"), create("c", "id INT"))
}

// found uses some tables in turn, and returns how each one's replica was found.
func found(t *testing.T, pool *Pool, tables ...string) (outcomes []string) {
	t.Helper()
	for _, table := range tables {
		outcomes = append(outcomes, ask(t, pool, "FROM "+table).Tables[0].Cache)
	}
	return outcomes
}

func TestNewRefusesMalformedOptions(t *testing.T) {
	for _, c := range []struct {
		options Options
		words   string
	}{
		{Options{Attached: -1}, "cannot be negative"},
		{Options{Connections: -1}, "cannot be negative"},
		{Options{Indexes: []string{"id"}}, "id is not of the form TABLE.COLUMN"},
		{Options{Indexes: []string{"a.b.c.d.e"}}, "is not of the form"},
		{Options{Indexes: []string{`t."id`}}, "is not of the form"},
	} {
		_, err := New(&snapshots.Roots{}, c.options)
		assert.FailsAs(t, err, ErrUsage, c.words)
	}
}

func TestTheLeastRecentlyUsedReplicaGivesUpItsSeat(t *testing.T) {
	pool := newPool(t, threeTables(t), Options{Attached: 2})

	assert.Equal(t, "filling the seats", found(t, pool, "a", "b", "a"), []string{rebuild, rebuild, hit})
	assert.Equal(t, "after a third table", found(t, pool, "c", "a", "b"), []string{rebuild, hit, reattach})
	assert.Equal(t, "the counts", pool.Counts(), Counts{Hit: 2, Reattach: 1, Rebuild: 3, Attached: 2})
}

func TestAQueryCannotReadMoreTablesThanThereAreSeats(t *testing.T) {
	pool := newPool(t, threeTables(t), Options{Attached: 2})
	assert.Equal(t, "the replicas of a join", len(ask(t, pool, "FROM a, b").Tables), 2)

	_, err := pool.Query(t.Context(), "FROM a, b, c", nil, 1)
	assert.FailsAs(t, err, ErrInvalid, "reads 3 tables, but only 2 replicas")
}

func TestAReplicaInUseKeepsItsSeat(t *testing.T) {
	pool := newPool(t, threeTables(t), Options{Attached: 1})
	claimed, err := pool.claim(t.Context(), []string{replicaOf(t, pool, "a").file})
	rig.Check(t, err)

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = pool.claim(cancelled, []string{"other"})
	assert.FailsAs(t, err, context.Canceled, "to fall idle")

	// A pool over the same seats, but with no patience.
	impatient := &Pool{options: pool.options, roots: &snapshots.Roots{Options: snapshots.Options{Timeout: time.Nanosecond}}, resident: pool.resident}
	_, err = impatient.claim(t.Context(), []string{"other"})
	assert.FailsAs(t, err, ErrBusy, "all 1 replicas stayed in use")

	pool.unclaim(claimed)
	assert.Equal(t, "once it is idle", found(t, pool, "a", "b"), []string{hit, rebuild})
}

func TestAFailedDetachLeavesTheFileAlone(t *testing.T) {
	pool := newPool(t, threeTables(t), Options{Attached: 1})
	stuck := replicaOf(t, pool, "a")
	alias := stuck.alias

	stuck.alias = "memory" // DuckDB refuses to detach its default database
	pool.makeRoom(pool.opened.Load(), DefaultDiskSize)
	assert.Equal(t, "the detach failed", !stuck.stuck.IsZero(), true)
	assert.Equal(t, "the file is intact", stuck.isIntact(), true)

	stuck.alias = alias
	assert.Equal(t, "it stays in use, and makes way later", found(t, pool, "a", "b", "a"), []string{hit, rebuild, reattach})
}

func TestRoomIsMadeFromDetachedFilesOldestFirst(t *testing.T) {
	h := &home{dir: filepath.Join(t.TempDir(), "odd [name]*")}
	rig.Check(t, os.Mkdir(h.dir, 0o700))
	path := func(name string) string { return filepath.Join(h.dir, name+fileEnding) }
	for age, name := range []string{"new", "middle", "old", "claimed"} {
		rig.Check(t, os.WriteFile(path(name), make([]byte, 60), 0o600))
		rig.Check(t, os.WriteFile(path(name)+walEnding, make([]byte, 40), 0o600))
		used := time.Now().Add(-time.Duration(age) * time.Hour)
		rig.Check(t, os.Chtimes(path(name), used, used))
	}
	pool := &Pool{options: Options{DiskSize: 400}, resident: map[string]*replica{path("claimed"): {users: 1}}}

	for _, c := range []struct {
		extra int64
		left  []string
	}{
		{extra: 0, left: []string{path("claimed"), path("old"), path("middle"), path("new")}},
		{extra: 1, left: []string{path("claimed"), path("middle"), path("new")}},
		{extra: 200, left: []string{path("claimed"), path("new")}},
		{extra: 1000, left: []string{path("claimed")}},
	} {
		pool.makeRoom(h, c.extra)
		assert.Equal(t, fmt.Sprint("the files with room for ", c.extra), h.filesOldestFirst(), c.left)
	}
}

func TestAnIdleReplicaIsDetachedAndRemovedForRoom(t *testing.T) {
	pool := newPool(t, threeTables(t), Options{})
	found(t, pool, "a")

	pool.makeRoom(pool.opened.Load(), DefaultDiskSize)
	assert.Equal(t, "attached", pool.Counts().Attached, 0)
	assert.Equal(t, "its next use", found(t, pool, "a"), []string{rebuild})
}

func TestATableThatDoesNotFitIsNotLoadedAgainUntilItShrinks(t *testing.T) {
	const budget = 8 << 10 // more than the table takes in the lake, and less than any DuckDB file
	pool := newPool(t, newLake(t, create("t", "id INT"), insert("t", "id", "1")), Options{DiskSize: budget})

	_, err := pool.Query(t.Context(), "FROM t", nil, 1)
	assert.FailsAs(t, err, ErrTooBig, "table main.t: it is too big for the 8.0 KiB")
	assert.FailsAs(t, err, ErrInvalid, "raise ‹replica_size›")
	assert.Equal(t, "the files that are left", pool.opened.Load().filesOldestFirst(), nil)

	assert.Equal(t, "the tables that did not fit", len(pool.tooBig), 1)
	for file, bytes := range pool.tooBig {
		assert.Equal(t, "it may fit at the same size", pool.mayFit(file, bytes), false)
		assert.Equal(t, "it may fit when smaller", pool.mayFit(file, bytes-1), true)
	}
	assert.Equal(t, "a table over the budget may fit", pool.mayFit("other", budget+1), false)
}

func TestEachPoolHasAFolderAndTheNextInheritsIt(t *testing.T) {
	lake := threeTables(t)
	options := snapshots.Options{CacheDir: filepath.Join(t.TempDir(), "cache"), Logger: quiet}
	roots := testlake.Open(t, options, lake.Root)
	first, err := New(roots, Options{})
	rig.Check(t, err)
	assert.Equal(t, "in the first pool", found(t, first, "a"), []string{rebuild})

	second, err := New(roots, Options{})
	rig.Check(t, err)
	defer second.Close()
	assert.Equal(t, "in a pool beside it", found(t, second, "a"), []string{rebuild})

	first.Close()
	third, err := New(roots, Options{})
	rig.Check(t, err)
	defer third.Close()
	assert.Equal(t, "in a pool after it", found(t, third, "a"), []string{reattach})
	assert.Equal(t, "that pool's folder", third.opened.Load().dir, filepath.Join(options.CacheDir, "replicas", "0"))
}

func TestWhichFailuresOfAQueryAreTriedAgain(t *testing.T) {
	lake := threeTables(t)
	for _, c := range []struct {
		name            string
		err             error
		tries, rebuilds int64
	}{
		{name: "its own fault", err: fault.Invalid.Errorf("no such column"), tries: 1, rebuilds: 1},
		{name: "too little memory", err: engine.ErrMemory, tries: 1, rebuilds: 1},
		{name: "perhaps a damaged file", err: errors.New("IO Error: corrupt block"), tries: 2, rebuilds: 2},
		{name: "another query's crash", err: engine.ErrRestarted, tries: 1 + mostRetries, rebuilds: 1},
	} {
		t.Run(c.name, func(t *testing.T) {
			pool := newPool(t, lake, Options{Attached: 1})
			var tries int64
			err := withTable(t.Context(), pool, "a", func(*engine.Session, *use) error {
				tries++
				return c.err
			})

			assert.FailsAs(t, err, c.err, "")
			assert.Equal(t, "tries", tries, c.tries)
			assert.Equal(t, "rebuilds", pool.Counts().Rebuild, c.rebuilds)
			assert.Equal(t, "the next table, which needs the seat", found(t, pool, "b"), []string{rebuild})
		})
	}
}

func TestABuildOutlastsTheQueryThatBeganIt(t *testing.T) {
	pool := newPool(t, threeTables(t), Options{})
	ctx, cancel := context.WithCancel(t.Context())
	failed := make(chan error)

	pool.declared.mu.Lock() // which holds the build back at its last step
	go func() {
		_, err := pool.Query(ctx, "FROM a", nil, 1)
		failed <- err
	}()
	rig.Eventually(t, "the build had begun", func() bool {
		h := pool.opened.Load()
		return h != nil && len(h.filesOldestFirst()) > 0
	})
	cancel()
	assert.FailsAs(t, <-failed, context.Canceled, "still being built")

	pool.declared.mu.Unlock()
	assert.Equal(t, "the next query", found(t, pool, "a"), []string{hit})
}

package ducklake_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/test/assert"
	"github.com/rlfs/rlfs/test/rig"
)

func TestACatalogInSQLite(t *testing.T) {
	t.Parallel()
	l := lakeWithHistory(t)
	path := filepath.Join(l.dir, "lake.ducklake")
	l.duck.ToSQLite(l.catalog, path)
	l.checkSameLake("ducklake:sqlite:" + path)
	assert.Equal(t, "the newest snapshot, by the path alone", l.follow(path, "").newest(), 7)
}

func TestInlinedValuesInSQLite(t *testing.T) {
	t.Parallel()
	l := lakeOfHardValues(t)
	path := filepath.Join(l.dir, "lake.sqlite")
	db := l.duck.ToSQLite(l.catalog, path)
	l.checkSameValues(path)

	rig.Exec(t, db, "UPDATE ducklake_inlined_data_1_1 SET c23 = '[[noon]]'")
	assert.FailsAs(t, assert.ErrOf(l.inlinedValues(path)), fault.ErrInvalid, "column c23: the catalog has a value that is no")
}

func TestSQLiteIsLeftAsItWas(t *testing.T) {
	t.Parallel()
	l := lakeWithHistory(t)
	dir := t.TempDir()
	path := filepath.Join(dir, "lake.sqlite")
	db := l.duck.ToSQLite(l.catalog, path)
	f := l.follow(path, "")

	// With a small cache, a commit that is under way has written to the file itself.
	rig.Exec(t, db, "PRAGMA cache_size = 1; BEGIN; "+addSnapshot(8)+"; INSERT INTO ducklake_tag (value) VALUES (hex(zeroblob(500000))), (hex(zeroblob(500000)))")
	assert.Equal(t, "the newest snapshot, during a commit", f.newest(), 7)
	rig.Exec(t, db, "COMMIT")
	assert.Equal(t, "the newest snapshot", f.newest(), 8)

	rig.Exec(t, db, "PRAGMA journal_mode = WAL")
	for id := 9; id < 12; id++ {
		rig.Exec(t, db, "PRAGMA wal_checkpoint(RESTART); "+addSnapshot(id))
		assert.Equal(t, "the newest snapshot, from the log", f.newest(), int64(id))
	}

	assert.NoError(t, db.Close())
	assert.Equal(t, "the newest snapshot, with no writer", f.newest(), 11)
	assert.Equal(t, "the files", assert.Must(filepath.Glob(dir+"/*")), []string{path})
}

func TestSQLiteIsNeverSeenHalfWayThroughACommit(t *testing.T) {
	t.Parallel()
	l := lakeWithHistory(t)
	for _, mode := range []string{"DELETE", "WAL"} {
		path := filepath.Join(l.dir, mode)
		db := l.duck.ToSQLite(l.catalog, path)
		rig.Exec(t, db, "PRAGMA wal_autocheckpoint = 8; PRAGMA journal_mode = "+mode)

		const last = 50
		written := make(chan error, 1)
		go func() {
			var err error
			for id := 8; id <= last && err == nil; id++ {
				_, err = db.Exec(fmt.Sprintf(`BEGIN; %s; INSERT INTO ducklake_snapshot_changes (snapshot_id, author) VALUES (%d, 'writer'); COMMIT`, addSnapshot(id), id))
				time.Sleep(time.Duration(id%8) * 5 * time.Millisecond)
			}
			written <- err
		}()

		f := l.follow(path, "")
		rig.Eventually(t, "the last snapshot shows", func() bool {
			versions := f.look().Summary().Versions
			for _, version := range versions[8:] {
				assert.Equal(t, "an author", version.Author, "writer")
			}
			return versions.Newest() == last
		})
		assert.NoError(t, <-written)
	}
}

func TestSQLiteThatCannotBeReadIsRefused(t *testing.T) {
	t.Parallel()
	l := lakeWithHistory(t)
	path := filepath.Join(l.dir, "lake.sqlite")
	db := l.duck.ToSQLite(l.catalog, path)
	f := l.follow(path, "")

	// Each fault hides those before it.
	for _, c := range []struct{ edit, want string }{
		{"UPDATE ducklake_data_file SET encryption_key = 'k'", "it is encrypted"},
		{"DROP TABLE ducklake_macro; UPDATE ducklake_metadata SET value = '0.3' WHERE key = 'version'", "it is in DuckLake format 0.3"},
		{"UPDATE ducklake_table SET end_snapshot = 1.5", "its table ducklake_table: its column end_snapshot has a value that is no BIGINT"},
		{"DROP TABLE ducklake_metadata; CREATE VIEW ducklake_metadata AS SELECT 1", "not a DuckLake catalog"},
	} {
		rig.Exec(t, db, c.edit)
		assert.FailsAs(t, f.lookFails(), fault.ErrInvalid, c.want)
	}

	assert.NoError(t, os.Truncate(path, 5000))
	assert.FailsAs(t, f.lookFails(), fault.ErrInvalid, "SQLite cannot read it")
	assert.Equal(t, "the copies", f.scratchFiles(), 0)
}

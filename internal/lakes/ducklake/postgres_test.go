package ducklake_test

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/test/assert"
	"github.com/rlfs/rlfs/test/rig"
)

const withPassword = " password=" + rig.PostgresPassword

// TestPostgres shares one server among its parts.
func TestPostgres(t *testing.T) {
	server := rig.StartPostgres(t)
	t.Setenv("PGPASSWORD", "")
	t.Setenv("PGPASSFILE", filepath.Join(t.TempDir(), "pgpass"))

	for name, test := range map[string]func(*testing.T, *rig.Postgres){
		"a history": testPostgresHistory,
		"values":    testPostgresValues,
		"logins":    testPostgresLogins,
		"schemas":   testPostgresSchemas,
		"rights":    testPostgresRights,
	} {
		t.Run(name, func(t *testing.T) { test(t, server) })
	}
}

func testPostgresHistory(t *testing.T, server *rig.Postgres) {
	l := lakeWithHistory(t)
	database, db := server.NewDatabase()
	l.duck.ToPostgres(l.catalog, db, "public")
	address := server.Address(database) + withPassword
	l.checkSameLake(address)

	f := l.follow(address, "")
	f.look()
	rig.Exec(t, db, addSnapshot(8))
	assert.Equal(t, "the newest snapshot", f.newest(), 8)
	rig.Exec(t, db, "DELETE FROM ducklake_snapshot WHERE snapshot_id = 3")
	assert.Equal(t, "the snapshots after an expiry", len(f.look().Summary().Versions), 8)

	const disconnect = "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE application_name = 'rlfs' AND datname = current_database()"
	rig.Exec(t, db, disconnect+"; "+addSnapshot(9))
	assert.Equal(t, "the newest snapshot, after a dropped connection", f.newest(), 9)

	// A lock holds the copy up half way. Its connection is dropped there, and the next try meets a commit.
	rig.Exec(t, db, addSnapshot(10))
	lock := assert.Must(db.Begin())
	assert.NoError(t, assert.ErrOf(lock.Exec("LOCK ducklake_macro")))
	looked := make(chan error, 1)
	go func() { looked <- f.lookFails() }()
	awaitBlockedReader(t, db)
	rig.Exec(t, db, disconnect)
	awaitBlockedReader(t, db)
	rig.Exec(t, db, addSnapshot(11)+"; UPDATE ducklake_table SET table_name = 'late' WHERE table_id = 2")
	assert.NoError(t, lock.Rollback())
	assert.NoError(t, <-looked)
	assert.Equal(t, "the newest snapshot, after a commit during a copy", f.newest(), 11)

	rig.Exec(t, db, "UPDATE ducklake_metadata SET value = 'data/' WHERE key = 'data_path'")
	assert.FailsAs(t, f.lookFails(), fault.ErrInvalid, "say where it is with ‹data_path›")
	assert.Equal(t, "the data", l.follow(address, l.dir).look().Summary().Data.String(), l.dir)
	rig.Exec(t, db, "DROP SCHEMA public CASCADE")
	assert.FailsAs(t, f.lookFails(), fault.ErrNotFound, "the database has no DuckLake catalog")
}

func awaitBlockedReader(t *testing.T, db *sql.DB) {
	rig.Eventually(t, "the copy waits for the lock", func() (isBlocked bool) {
		assert.NoError(t, db.QueryRow("SELECT count(*) > 0 FROM pg_locks WHERE NOT granted").Scan(&isBlocked))
		return isBlocked
	})
}

func testPostgresValues(t *testing.T, server *rig.Postgres) {
	l := lakeOfHardValues(t)
	database, db := server.NewDatabase()
	l.duck.ToPostgres(l.catalog, db, "public")
	for _, setting := range []string{"extra_float_digits = -5", "DateStyle = German", "IntervalStyle = sql_standard", "TimeZone = 'Asia/Tokyo'", "bytea_output = escape", "client_encoding = LATIN1"} {
		rig.Exec(t, db, "ALTER DATABASE "+database+" SET "+setting)
	}
	address := server.Address(database) + withPassword
	l.checkSameValues(address)

	// Other writers use PostgreSQL's own types.
	rig.Exec(t, db, `ALTER TABLE ducklake_inlined_data_1_1 ALTER c9 TYPE date USING replace(c9, '(BC)', 'BC')::date,
		ALTER c11 TYPE timestamp USING c11::timestamp, ALTER c12 TYPE timestamptz USING c12::timestamptz`)
	l.checkSameValues(address)
}

func testPostgresLogins(t *testing.T, server *rig.Postgres) {
	l := lakeWithHistory(t)
	database, db := server.NewDatabase()
	l.duck.ToPostgres(l.catalog, db, "public")
	address := server.Address(database)

	url := fmt.Sprintf("postgresql://%s:%s@%s:%s/%s?keepalives=1", rig.PostgresReader, rig.PostgresPassword, server.Host, server.Port, database)
	assert.Equal(t, "by a URL", l.follow("ducklake:postgres:"+url, "").newest(), 7)

	for _, c := range []struct{ more, want string }{
		{withPassword + "-wrong", "password authentication failed"},
		{withPassword + " dbname=none", `database "none" does not exist`},
	} {
		err := l.follow(address+c.more, "").lookFails()
		assert.Fails(t, err, c.want)
		assert.Equal(t, "the password is in: "+err.Error(), strings.Contains(err.Error(), rig.PostgresPassword), false)
	}

	f := l.follow(address, "")
	assert.Fails(t, f.lookFails(), "PGPASSWORD")
	assert.NoError(t, os.WriteFile(os.Getenv("PGPASSFILE"), []byte("*:*:"+database+":*:"+rig.PostgresPassword+"\n"), 0o600))
	rig.Eventually(t, "a new .pgpass is read", func() bool { return f.lookFails() == nil })

	assert.NoError(t, os.Remove(os.Getenv("PGPASSFILE")))
	t.Setenv("PGPASSWORD", rig.PostgresPassword)
	assert.Equal(t, "by PGPASSWORD", l.follow(address, "").newest(), 7)
}

func testPostgresSchemas(t *testing.T, server *rig.Postgres) {
	l := lakeWithHistory(t)
	database, db := server.NewDatabase()
	address := server.Address(database) + withPassword

	l.duck.ToPostgres(l.catalog, db, `It's "mine"`)
	first := l.follow(address, "")
	assert.Equal(t, "the only lake", first.newest(), 7)

	l.edit(addSnapshot(8))
	l.duck.ToPostgres(l.catalog, db, "other")
	assert.FailsAs(t, l.follow(address, "").lookFails(), fault.ErrUsage, `the schemas It's "mine", other; add metadata_schema=NAME`)
	assert.FailsAs(t, l.follow(address+" metadata_schema=none", "").lookFails(), fault.ErrNotFound, "the schema none has no DuckLake")
	assert.Equal(t, "a named lake", l.follow(address+` metadata_schema='It\'s "mine"'`, "").newest(), 7)
	assert.Equal(t, "the lake on the search path", l.follow(address+" options=-csearch_path=other", "").newest(), 8)
	assert.Equal(t, "the lake that was found first", first.newest(), 7)
}

// A table or a row that the role may not see must not be taken for none.
func testPostgresRights(t *testing.T, server *rig.Postgres) {
	l := lakeWithHistory(t)
	database, db := server.NewDatabase()
	l.duck.ToPostgres(l.catalog, db, "public")
	rig.Exec(t, db, `CREATE ROLE limited LOGIN PASSWORD 'limited'; GRANT SELECT ON ALL TABLES IN SCHEMA public TO limited;
		REVOKE SELECT ON ducklake_inlined_delete_1 FROM limited; ALTER TABLE ducklake_tag ENABLE ROW LEVEL SECURITY`)

	f := l.follow(server.Address(database)+" user=limited password=limited", "")
	assert.Fails(t, f.lookFails(), "permission denied for table ducklake_inlined_delete_1")
	rig.Exec(t, db, "GRANT SELECT ON ducklake_inlined_delete_1 TO limited")
	assert.Fails(t, f.lookFails(), "row-level security")
	rig.Exec(t, db, "ALTER TABLE ducklake_tag DISABLE ROW LEVEL SECURITY")
	assert.Equal(t, "the newest snapshot", f.newest(), 7)
}

package e2e

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	_ "github.com/rlfs/rlfs/internal/lakes/ducklake" // registers the drivers that the rig uses
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/test/rig"
)

// duckLakeKinds are the names under which a duckLakes is mounted.
var duckLakeKinds = []string{"file", "sqlite", "postgres"}

// duckLakes is one lake's data with three catalogs.
type duckLakes struct {
	duck             *rig.Duck
	catalog          string
	sqlite, postgres *sql.DB
	// addresses are by kind.
	addresses map[string]string
}

func newDuckLakes(duck *rig.Duck, server *rig.Postgres, catalog string) *duckLakes {
	l := &duckLakes{duck: duck, catalog: catalog}
	l.sqlite = duck.ToSQLite(catalog, catalog+".sqlite")

	database, db := server.NewDatabase()
	l.postgres = db
	duck.ToPostgres(catalog, db, "public")

	l.addresses = map[string]string{
		"file":     catalog,
		"sqlite":   "ducklake:sqlite:" + catalog + ".sqlite",
		"postgres": server.Address(database) + " password=" + rig.PostgresPassword,
	}
	return l
}

func (l *duckLakes) sources() (sources []string) {
	for _, kind := range duckLakeKinds {
		sources = append(sources, kind+"="+l.addresses[kind])
	}
	return sources
}

// commit runs statements in one transaction on each catalog.
func (l *duckLakes) commit(t *testing.T, statements string) {
	statements = "BEGIN; " + statements + "; COMMIT"
	inCatalog(l.duck, l.catalog, statements)
	rig.Exec(t, l.sqlite, statements)
	rig.Exec(t, l.postgres, statements)
}

// TestDuckLakeSources shares one PostgreSQL among its parts.
func TestDuckLakeSources(t *testing.T) {
	t.Parallel()
	server := rig.StartPostgres(t)

	t.Run("follow", func(t *testing.T) { testFollowDuckLakes(t, server) })
	t.Run("password", func(t *testing.T) { testNoPasswordShows(t, server) })
	for _, name := range strings.Fields("added-files appends birdstrikes compacted deletes deletion-vectors evolution inlined names nested partitioned types") {
		t.Run(name, func(t *testing.T) { testSampleDuckLake(t, server, name) })
	}
}

// tableState is a line of a sample's expected.jsonl.
type tableState struct {
	Snapshot            int
	Schema, Table, File string
}

func testSampleDuckLake(t *testing.T, server *rig.Postgres, name string) {
	m := machine(t)
	duck := rig.NewDuck(t)
	dir := unpackLake(m, name)
	l := newDuckLakes(duck, server, dir+"/lake.ducklake")
	rig.Exec(t, l.postgres, "UPDATE ducklake_metadata SET value = "+rig.Quote(dir+"/data/")+" WHERE key = 'data_path'")
	before := contents(t, dir)
	mount := m.Mount(l.sources()...)

	var states []tableState
	for line := range strings.Lines(string(must(os.ReadFile(dir + "/expected.jsonl")))) {
		states = append(states, tableState{})
		rig.Check(t, json.Unmarshal([]byte(line), &states[len(states)-1]))
	}

	// Each kind takes every so many states, and the kinds differ in which. All start near the end, where a lake has the most to get wrong.
	slices.Reverse(states)
	stride := min(scale("RLFS_DUCKLAKE_STRIDE", 12), len(states))
	duck.Exec("ATTACH %s AS sample (READ_ONLY)", rig.Quote(l.catalog))
	for k, kind := range []string{"postgres", "sqlite", "file"} {
		for i := k % stride; i < len(states); i += stride {
			checkTableState(duck, mount, kind, states[i], rig.Parquet(dir+"/"+states[i].File))
		}
	}

	if name == "appends" {
		checkViewAndRename(t, m, mount, l)
	}
	equal(t, "the source is as it was", maps.Equal(contents(t, dir), before), true)
}

// checkTableState reads a table by the lake's snapshot and, if it is still there under any name, by its own version.
func checkTableState(duck *rig.Duck, mount *rig.Mount, kind string, state tableState, want string) {
	duck.Same(mount.Parquet(kind, "@snapshot", state.Snapshot, names.Escape(state.Schema), names.Escape(state.Table), "data"), want)

	nameNow := duck.Text(`SELECT now.table_name FROM sample.ducklake_table t JOIN sample.ducklake_schema s USING (schema_id) JOIN sample.ducklake_table now USING (table_id)
		WHERE s.schema_name = %s AND t.table_name = %s AND %d BETWEEN t.begin_snapshot AND coalesce(t.end_snapshot - 1, 1e9) AND now.end_snapshot IS NULL`,
		rig.Quote(state.Schema), rig.Quote(state.Table), state.Snapshot)
	if nameNow != "" {
		duck.Same(mount.Parquet(kind, names.Escape(state.Schema), names.Escape(nameNow), "@version", state.Snapshot, "data"), want)
	}
}

func checkViewAndRename(t *testing.T, m *rig.Machine, mount *rig.Mount, l *duckLakes) {
	want := l.duck.Text("SELECT count(*) FROM %s WHERE amount > 100", mount.Parquet("file/sales/orders/data"))
	for _, kind := range duckLakeKinds {
		equal(t, "the view's rows", m.Run("sql", l.addresses[kind], "SELECT count(*) AS n FROM sales.big", "--format", "csv"), "n\n"+want)
		equal(t, "the versions of orders", fmt.Sprint(mount.List(kind, "sales/orders/@version")), "[2 4 5 6]")
		equal(t, "the versions of refunds", fmt.Sprint(mount.List(kind, "sales/refunds/@version")), "[11]")
	}
}

// These add an inlined row to an AppendOnlyDuckLake of three snapshots, and then flush it to a file and expire the first snapshots.
const (
	inlineRow = `INSERT INTO ducklake_snapshot VALUES (4, '2040-01-01 00:00:00+00', 1, 9, 9);
		INSERT INTO ducklake_snapshot_changes VALUES (4, 'inlined_insert:1', 'ann', 'small', NULL);
		INSERT INTO ducklake_inlined_data_tables VALUES (1, 'ducklake_inlined_data_1_1', 1);
		CREATE TABLE ducklake_inlined_data_1_1 (row_id BIGINT, begin_snapshot BIGINT, end_snapshot BIGINT, id BIGINT);
		INSERT INTO ducklake_inlined_data_1_1 VALUES (3, 4, NULL, 40)`
	flushRow = `INSERT INTO ducklake_snapshot VALUES (5, '2040-01-02 00:00:00+00', 1, 9, 10);
		INSERT INTO ducklake_snapshot_changes (snapshot_id, changes_made) VALUES (5, 'inline_flush:1');
		DELETE FROM ducklake_inlined_data_1_1;
		INSERT INTO ducklake_data_file (data_file_id, table_id, begin_snapshot, path, path_is_relative, record_count, file_size_bytes)
			VALUES (9, 1, 4, 'flushed.parquet', true, 1, %d);
		DELETE FROM ducklake_snapshot WHERE snapshot_id < 2`
)

func testFollowDuckLakes(t *testing.T, server *rig.Postgres) {
	m := machine(t)
	duck := rig.NewDuck(t)
	l := newDuckLakes(duck, server, m.AppendOnlyDuckLake(duck, "lake", 3))
	mount := m.Mount(append(l.sources(), "--max-staleness", "100ms")...)

	sum := func(path ...any) string { return duck.Text("SELECT sum(id) FROM %s", mount.Parquet(path...)) }
	await := func(snapshot int, want string) {
		for _, kind := range duckLakeKinds {
			mount.Await("a new snapshot showed", func() bool { return slices.Contains(mount.List(kind, "main/t/@version"), fmt.Sprint(snapshot)) })
			equal(t, "the sum in "+kind, sum(kind, "main/t/@version", snapshot, "data"), want)
			mount.Await("the live table followed", func() bool { return sum(kind, "main/t/data") == want })
		}
	}
	await(3, "3")
	l.commit(t, inlineRow)
	await(4, "43")

	flushed := duck.Save(l.catalog+".files/main/t/flushed.parquet", "SELECT 40::BIGINT AS id", "FIELD_IDS {id: 1}")
	l.commit(t, fmt.Sprintf(flushRow, must(os.Stat(flushed)).Size()))
	await(5, "43")

	for _, kind := range duckLakeKinds {
		equal(t, "the versions", fmt.Sprint(mount.List(kind, "main/t/@version")), "[2 3 4 5]")
		equal(t, "an older sum", sum(kind, "main/t/@version/2/data"), "2")
		m.Run("import", kind, l.addresses[kind])
	}

	imported := m.Mount(duckLakeKinds...)
	for _, kind := range duckLakeKinds {
		equal(t, "the imported sum", duck.Text("SELECT sum(id) FROM %s", imported.Parquet(kind, "@snapshot/4/main/t/data")), "43")
	}
	matches(t, "the log", m.Run("log", l.addresses["postgres"]), `ann.*small|small.*ann`)
}

func testNoPasswordShows(t *testing.T, server *rig.Postgres) {
	m := machine(t)
	duck := rig.NewDuck(t)
	database, db := server.NewDatabase()
	duck.ToPostgres(m.AppendOnlyDuckLake(duck, "lake", 1), db, "shop")
	url := fmt.Sprintf("ducklake:postgres://%s:%s@%s:%s/%s?metadata_schema=shop", rig.PostgresReader, rig.PostgresPassword, server.Host, server.Port, database)
	settings := server.Address(database) + " password=" + rig.PostgresPassword

	check := func(what, text string) {
		t.Helper()
		if strings.Contains(text, rig.PostgresPassword) {
			t.Errorf("the password is in %s: %.2000q", what, text)
		}
	}
	run := func(succeeds bool, args ...string) {
		t.Helper()
		result := m.Try(args...)
		equal(t, fmt.Sprint("the success of ", args, result.Stderr), result.Code == 0, succeeds)
		check(fmt.Sprint("the output of ", args), result.Stdout+result.Stderr)
	}

	run(true, "import", "root", url, "--in-place")
	run(true, "log", "root")
	run(false, "import", "other", settings+" dbname=none")
	run(false, "sql", settings+"-wrong", "FROM t")
	run(false, "sql", settings+" and more", "FROM t")
	run(false, "log", url+"-none")
	run(false, "append", settings, "t", "lake.csv")
	run(false, "mount", settings, settings, "twice")

	mount := m.Mount(settings, "url="+url, "--max-staleness", "100ms")
	for _, name := range []string{database, "url"} {
		equal(t, "the rows", duck.Text("FROM %s", mount.Parquet(name, "main/t/data")), "1")
	}
	rig.Exec(t, db, "DROP SCHEMA shop CASCADE")
	mount.Await("the failure showed", func() bool { return strings.Contains(mount.Read("@status.json"), "no DuckLake catalog") })
	check("the status", mount.Read("@status.json"))
	check("the table of mounts", string(must(os.ReadFile("/proc/self/mountinfo"))))
	check("the mount's log", mount.Stop().Stderr)

	rig.Check(t, filepath.WalkDir(m.Dir, func(path string, entry fs.DirEntry, err error) error {
		check("a path", path)
		if err == nil && entry.Type().IsRegular() {
			check(path, string(must(os.ReadFile(path))))
		}
		return err
	}))
}

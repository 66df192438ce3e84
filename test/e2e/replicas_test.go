package e2e

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/test/rig"
)

func spellReport(report *api.TableReport) string {
	sync := report.Sync
	return fmt.Sprintf("%s %s..%s %d changes +%d -%d, %d columns, skipped %t",
		report.Cache, sync.From, sync.To, sync.ChangesApplied, sync.RowsInserted, sync.RowsDeleted, sync.ColumnsAdded, sync.Skipped)
}

func TestEachOutcomeOfAReplica(t *testing.T) {
	m := machine(t)
	w := newLake(m, "lake", "id INT, note VARCHAR")
	w.Apply(rig.AppendText("t", "id,note\n1,a\n1,a\n2,b\n"), appendFile("u", m.Write("u.csv", "n\n1\n1\n")))

	start := func() *rig.Server { return m.Serve("lake", "--cache-dir", "cache", "--replicas", "1") }
	server := start()
	check := func(when, rows, report string) {
		t.Helper()
		answer := server.Ask("FROM t ORDER BY ALL")
		equal(t, "the rows "+when, strings.ReplaceAll(rig.Rows(answer), "\n", " "), rows)
		equal(t, "the report "+when, spellReport(answer.Tables[0]), report)
	}

	check("at first", "1,a 1,a 2,b", "rebuild ..2 0 changes +3 -0, 0 columns, skipped false")
	check("again", "1,a 1,a 2,b", "hit 2..2 0 changes +0 -0, 0 columns, skipped true")

	w.Apply(deleteWhere("t", "id = 2"))
	w.Apply(rig.AppendText("t", "id,note\n3,c\n"))
	w.Apply(`{"compact": {}}`)
	check("after changes", "1,a 1,a 3,c", "hit 2..5 2 changes +1 -1, 0 columns, skipped false")

	w.Apply(
		alterT(`"add_column": {"name": "n", "type": "INT", "default": "7"}`),
		alterT(`"drop_column": {"name": "note"}`),
		alterT(`"set_type": {"name": "id", "type": "BIGINT"}`))
	check("after alters", "1,7 1,7 3,7", "hit 5..6 0 changes +0 -0, 1 columns, skipped false")

	equal(t, "a table without an id", rig.Rows(server.Ask("SELECT sum(n) FROM u")), "2")
	check("after an eviction", "1,7 1,7 3,7", "reattach 6..6 0 changes +0 -0, 0 columns, skipped true")

	server.Stop()
	w.Apply(deleteWhere("t", "id = 1"))
	w.Apply(appendID(4), `{"expire": {"keep_last": 1}}`)
	w.Apply(`{"expire": {"keep_last": 1}}`)
	server = start()
	check("behind the oldest snapshot", "3,7 4,7", "rebuild ..8 0 changes +2 -0, 0 columns, skipped false")

	server.Stop()
	w.Stop()
	rig.Check(t, os.RemoveAll(m.Path("lake")))
	w = newLake(m, "lake", "id INT")
	for id := 2; id <= 8; id++ {
		w.Apply(deleteWhere("t", "true"), appendID(id))
	}
	server = start()
	check("of another lake at the same URL", "8", "rebuild ..8 0 changes +1 -0, 0 columns, skipped false")
}

func TestFiftyTablesThroughFourSlots(t *testing.T) {
	const tables = 50
	m := machine(t)
	w := newLake(m, "lake", "")
	var mutations []string
	for i := range tables {
		file := m.Write(fmt.Sprint(i, ".csv"), fmt.Sprintf("id,owner,version\n1,%d,0\n2,%[1]d,0\n", i))
		mutations = append(mutations, appendFile(fmt.Sprint("t", i), file))
	}
	w.Apply(mutations...)
	server := m.Serve("lake", "--replicas", "4")

	var begun, committed [tables]atomic.Int64
	var work sync.WaitGroup
	work.Go(func() {
		for i := range 2 * tables {
			begun[i%tables].Add(1)
			w.Apply(fmt.Sprintf(`{"update": {"table": "t%d", "set": ["version = version + 1"], "where": "id = 1"}}`, i%tables))
			committed[i%tables].Add(1)
		}
	})

	for client := range 6 {
		work.Go(func() {
			for i := range 30 {
				table := (client*9 + i*7) % tables
				least := committed[table].Load()
				answer, err := server.Try(fmt.Sprintf("SELECT owner, version FROM t%d WHERE id = ?", table), 1)

				var owner, version int64
				_, _ = fmt.Sscanf(rig.Rows(answer), "%d,%d", &owner, &version)
				isOwnRow := err == nil && len(answer.Rows) == 1 && owner == int64(table)
				isCurrent := version >= least && version <= begun[table].Load()
				if !isOwnRow || !isCurrent {
					t.Errorf("table %d, at version %d or later, gave %q: %v", table, least, rig.Rows(answer), err)
				}
			}
		})
	}
	work.Wait()
}

func TestServedSQLIsBounded(t *testing.T) {
	m := machine(t)
	w := newLake(m, "lake", "id BIGINT")
	w.Apply(rig.AppendText("t", "id\n"+series(1, 20)), appendFile("u", m.Write("u.csv", "id\n1\n")), appendFile("large", randomFile(m, "a.parquet", 12)))
	server := m.Serve("lake", "--max-rows", "10", "--query-timeout", "3s", "--replicas", "1", "--timeout", "1s", "--replica-size", "8MiB")

	reply := curl(m, server.Socket, "--json", `{"sql": "FROM t WHERE id = ?", "parameters": [7]}`, "http://rlfs/rlfs.v1.QueryService/Query")
	matches(t, "an answer to curl", reply, `"rows": ?\[\[7\]\].*"cache": ?"rebuild".*"changesApplied".*"rowsInserted": ?"?20`)

	answer := server.Ask("FROM t")
	if len(answer.Rows) != 10 || !answer.Truncated {
		t.Errorf("got %v", answer)
	}
	equal(t, "a parameter stays a value", rig.Rows(server.Ask("SELECT ?::VARCHAR", "'; DROP TABLE t; --")), "'; DROP TABLE t; --")

	for _, sql := range []string{
		"DELETE FROM t",
		"CREATE TABLE x AS FROM t",
		"SELECT 1; DELETE FROM t",
		"COPY t TO 'out.csv'",
		"ATTACH 'x.db'",
		"SET memory_limit = '1TB'",
		"CALL checkpoint()",
		"FROM " + rig.Quote(m.Path("u.csv")),
		"FROM read_text(" + rig.Quote(m.Path("u.csv")) + ")",
		"FROM glob('*')",
		"FROM query('FROM duckdb_databases()')",
		`FROM "rlfs replica 1".main.rows`,
	} {
		answer, err := server.Try(sql)
		if err == nil {
			t.Errorf("%s gave %v", sql, answer)
		}
	}
	matches(t, "a table over the budget", fmt.Sprint(errorOf(server.Try("FROM large WHERE id = 1"))), "@prune")

	endless := make(chan error)
	go func() { endless <- errorOf(server.Try("SELECT max(hash(id, range)) FROM t, range(1e13::BIGINT)")) }()
	server.Await("a query gave up waiting for the slot", func() bool {
		_, err := server.Try("FROM u")
		return strings.Contains(fmt.Sprint(err), "raise --replicas")
	})

	equal(t, "the table in use still answers", rig.Rows(server.Ask("SELECT count(*) FROM t")), "20")
	matches(t, "the endless query", fmt.Sprint(<-endless), "longer than 3s")
	equal(t, "the other table afterwards", rig.Rows(server.Ask("FROM u")), "1")
}

func TestLookupsInTheMount(t *testing.T) {
	m := machine(t)
	w := newLake(m, "lake", "id INT, name VARCHAR")
	w.Apply(rig.AppendText("t", "id,name\n1,a/b\n2,it's\n2,\n3,\n4,\n5,\n6,\n7,\n"))
	mount := m.Mount("lake", "--index", "t.name", "--reindex-floor", "2")

	for path, want := range map[string]string{
		"id/1":             `{"id":1,"name":"a/b"}` + "\n",
		"name/a%2Fb":       `{"id":1,"name":"a/b"}` + "\n",
		"name/it's":        `{"id":2,"name":"it's"}` + "\n",
		"id/9":             "",
		"name/' OR ''%3D'": "",
	} {
		equal(t, path, mount.Read("main/t/@lookup", path), want)
	}

	equal(t, "lines for a duplicate id", strings.Count(mount.Read("main/t/@lookup/id/2"), "\n"), 2)
	failsWith(t, "a value of another type", errorOf(os.ReadFile(mount.Path("main/t/@lookup/id/x"))), syscall.EINVAL)
	failsWith(t, "a lookup in a snapshot", errorOf(os.Stat(mount.Path("@snapshot/2/main/t/@lookup"))), syscall.ENOENT)

	for i, reindexes := range []int{0, 1} { // two rows change, and then four have
		w.Apply(fmt.Sprintf(`{"update": {"table": "t", "set": ["name = 'v%d'"], "where": "id = 1"}}`, i))
		equal(t, "a fresh row", mount.Read("main/t/@lookup/id/1"), fmt.Sprintf(`{"id":1,"name":"v%d"}`+"\n", i))
		equal(t, "rebuilds of the indexes", mount.Status().Replicas.Reindexes, reindexes)
	}
}

func TestAReplicaSurvivesADroppedAndRestoredColumn(t *testing.T) {
	m := machine(t)
	w := newLake(m, "lake", "id INT, note VARCHAR")
	w.Apply(rig.AppendText("t", "id,note\n1,x\n1,\n"))
	server := m.Serve("lake")
	const rows = "SELECT id, coalesce(note, 'none') FROM t ORDER BY 2"
	equal(t, "the rows", rig.Rows(server.Ask(rows)), "1,none\n1,x")

	w.Apply(alterT(`"drop_column": {"name": "note"}`))
	w.Apply(`{"restore": {"table": "t", "to": 2}}`)
	equal(t, "the rows after the restore", rig.Rows(server.Ask(rows)), "1,none\n1,x")
}

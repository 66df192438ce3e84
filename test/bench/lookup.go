package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/rlfs/rlfs/test/rig"
)

func lookups(b *bench) {
	const rows = 6_000_000
	duck := rig.NewDuck(b.T)
	duck.Exec(`ATTACH %s AS alone; CREATE TABLE alone.t AS SELECT range AS id, 'customer ' || range %% 100000 AS name, (hash(range) %% 100000) * 0.01 AS amount,
		DATE '2026-01-01' + (range %% 365)::INT AS day FROM range(%d) ORDER BY hash(range); CREATE INDEX by_id ON alone.t (id); CHECKPOINT alone`, rig.Quote(b.Path("alone.duckdb")), rows)
	b.Run("init", "lake")
	w := b.StartWriter("lake")
	b.Run("append", "lake", "t", duck.Save(b.Path("t.parquet"), "FROM alone.t"), "--create")
	mount, server := b.Mount("lake"), b.Serve("lake")
	mount.Read("main/t/@lookup/id/1")
	rebuild := timed(func() { server.Ask("FROM t WHERE id = ?", 1) })

	each := func(name string, count int, find func(id int) bool) contender {
		return contender{name, func() time.Duration {
			return timed(func() {
				for range count {
					if id := rand.N(rows); !find(id) {
						b.T.Fatalf("%s did not find %d", name, id)
					}
				}
			}) / time.Duration(count)
		}}
	}
	inDuckDB := func(source string) func(int) bool {
		return func(id int) bool {
			var found int
			return duck.DB.QueryRow("FROM "+source+" WHERE id = ?", id).Scan(&found, new(any), new(any), new(any)) == nil && found == id
		}
	}
	contenders := []contender{
		each("data/*.parquet", 10, inDuckDB(mount.Parquet("main/t/data"))),
		each("@lookup", 2000, func(id int) bool {
			return strings.HasPrefix(mount.Read("main/t/@lookup/id", id), fmt.Sprintf(`{"id":%d,`, id))
		}),
		each("DuckDB alone", 2000, inDuckDB("alone.t")),
		each("serve", 2000, func(id int) bool {
			return strings.HasPrefix(rig.Rows(server.Ask("FROM t WHERE id = ?", id)), fmt.Sprint(id, ","))
		}),
	}
	results := b.compare("one lookup", *rounds, contenders...)
	atLeast("the scan, over @lookup", ratio(results["data/*.parquet"], results["@lookup"]), 50)
	atMost("serve, over DuckDB alone", ratio(results["serve"], results["DuckDB alone"]), 2)

	syncs := b.compare(fmt.Sprintf("syncing 100 updated rows, where a rebuild takes %.1f s", rebuild.Seconds()), *rounds, contender{"sync", func() time.Duration {
		w.Apply(fmt.Sprintf(`{"update": {"table": "t", "set": ["amount = amount + 1"], "where": "id %% 60000 = %d"}}`, rand.N(60_000)))
		return timed(func() { server.Ask("FROM t WHERE id = ?", 1) })
	}})
	atMost("per cent of a rebuild", 100*ratio(syncs["sync"], result{took: rebuild}), 5)
}

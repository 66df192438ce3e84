package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/rlfs/rlfs/test/rig"
)

const lookupRows = 6_000_000

// lookups times finding one row by its id, and bringing a replica up to date.
func lookups(b *bench) {
	duck := rig.NewDuck(b.T)
	duck.Exec(`ATTACH %s AS alone; CREATE TABLE alone.t AS SELECT range AS id, 'customer ' || range %% 100000 AS name, (hash(range) %% 100000) * 0.01 AS amount,
		DATE '2026-01-01' + (range %% 365)::INT AS day FROM range(%d) ORDER BY hash(range); CREATE INDEX by_id ON alone.t (id); CHECKPOINT alone`, rig.Quote(b.Path("alone.duckdb")), lookupRows)

	b.Run("init", "lake")
	w := b.StartWriter("lake")
	b.Run("append", "lake", "t", duck.Save(b.Path("t.parquet"), "FROM alone.t"), "--create")

	mount := b.Mount("lake")
	server := b.Serve("lake")
	mount.Read("main/t/@lookup/id/1")
	rebuild := timed(func() { server.Ask("FROM t WHERE id = ?", 1) })

	b.compareLookups(duck, mount, server)

	sync := contender{"sync", func() time.Duration {
		w.Apply(fmt.Sprintf(`{"update": {"table": "t", "set": ["amount = amount + 1"], "where": "id %% 60000 = %d"}}`, rand.N(60_000)))
		return timed(func() { server.Ask("FROM t WHERE id = ?", 1) })
	}}
	syncs := b.compare(fmt.Sprintf("syncing 100 updated rows, where a rebuild takes %.1f s", rebuild.Seconds()), *rounds, sync)
	atMost("per cent of a rebuild", 100*ratio(syncs["sync"], result{took: rebuild}), 5)
}

func (b *bench) compareLookups(duck *rig.Duck, mount *rig.Mount, server *rig.Server) {
	inDuckDB := func(source string) func(int) bool {
		return func(id int) bool {
			var found int
			err := duck.DB.QueryRow("FROM "+source+" WHERE id = ?", id).Scan(&found, new(any), new(any), new(any))
			return err == nil && found == id
		}
	}
	inMount := func(id int) bool {
		line := mount.Read("main/t/@lookup/id", id)
		return strings.HasPrefix(line, fmt.Sprintf(`{"id":%d,`, id))
	}
	inServer := func(id int) bool {
		rows := rig.Rows(server.Ask("FROM t WHERE id = ?", id))
		return strings.HasPrefix(rows, fmt.Sprint(id, ","))
	}

	results := b.compare("one lookup", *rounds,
		b.findRandomIDs("data/*.parquet", 10, inDuckDB(mount.Parquet("main/t/data"))),
		b.findRandomIDs("@lookup", 2000, inMount),
		b.findRandomIDs("DuckDB alone", 2000, inDuckDB("alone.t")),
		b.findRandomIDs("serve", 2000, inServer))
	atLeast("the scan, over @lookup", ratio(results["data/*.parquet"], results["@lookup"]), 50)
	atMost("serve, over DuckDB alone", ratio(results["serve"], results["DuckDB alone"]), 2)
}

// findRandomIDs is a contender whose time is the mean of so many lookups.
func (b *bench) findRandomIDs(name string, count int, find func(id int) bool) contender {
	return contender{name, func() time.Duration {
		took := timed(func() {
			for range count {
				id := rand.N(lookupRows)
				if !find(id) {
					b.T.Fatalf("%s did not find %d", name, id)
				}
			}
		})
		return took / time.Duration(count)
	}}
}

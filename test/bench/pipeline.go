package main

import (
	"fmt"
	"os"
	"time"

	"github.com/rlfs/rlfs/test/rig"
)

// writeMemory runs SQL that writes over a table of ten times the writer's budget.
func writeMemory(b *bench) {
	const rowBytes = 40
	rows := 10 * *budgetMiB << 20 / rowBytes
	table := fmt.Sprintf("SELECT range AS id, hash(range) AS a, hash(range, 1) AS b, hash(range, 2) AS c, hash(range, 3) AS d FROM range(%d)", rows)
	b.Run("init", "lake")
	file := rig.NewDuck(b.T).Save(b.Path("t.parquet"), table)
	b.Run("append", "lake", "t", file, "--create")
	rig.Check(b.T, os.Remove(file))

	jobs := []struct {
		name string
		args []string
	}{
		{"a copy by --query", []string{"append", "lake", "copy", "--create", "--query", "FROM t"}},
		{"a GROUP BY of every row", []string{"append", "lake", "sums", "--create", "--query", "SELECT id // 2 AS pair, sum(a) AS a FROM t GROUP BY ALL"}},
		{"a check that joins the two", []string{"comment", "lake", "t", "checked", "--check", "FROM t ANTI JOIN copy USING (id)"}},
		{"an upsert of every row by --query", []string{"upsert", "lake", "copy", "--key", "id", "--query", "SELECT * REPLACE (a // 2 AS a) FROM t"}},
		{"a delete by a subquery of half the rows", []string{"delete", "lake", "copy", "--where", "id IN (SELECT pair * 2 FROM sums)"}},
	}
	for _, job := range jobs {
		if !isChosen(job.name) {
			continue
		}
		w := b.StartWriter("lake", "--memory", fmt.Sprint(*budgetMiB, "MiB"))
		took := timed(func() { b.Run(job.args...) })
		atMost(fmt.Sprintf("MiB for %s, in %.0f s", job.name, took.Seconds()), peakMiB(w.Process), float64(*budgetMiB)*1.25)
		w.Stop()
	}
}

// branches makes a branch of a small lake, and of a large one.
func branches(b *bench) {
	lake := func(snapshots int) contender {
		root := fmt.Sprint("lake", snapshots)
		b.buildCatalog(root, snapshots)
		w := b.StartWriter(root)

		return contender{fmt.Sprint(snapshots * filesASnapshot), func() time.Duration {
			const each = 50
			took := timed(func() {
				for range each {
					w.Apply(`{"branch": {"name": "trial"}}`)
					w.Apply(`{"branch": {"name": "trial", "delete": true}}`)
				}
			})
			return took / each
		}}
	}

	results := b.compare("making and discarding a branch of so many files", *rounds, lake(100), lake(10_000))
	atMost("a hundred times the files, over the time of one", ratio(results["100000"], results["1000"]), 1.5)
}

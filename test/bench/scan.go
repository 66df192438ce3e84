package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/rlfs/rlfs/test/rig"
)

const scanSQL = `SELECT l_returnflag, l_linestatus, sum(l_quantity), sum(l_extendedprice * (1 - l_discount) * (1 + l_tax)), count(*)
FROM lineitem WHERE l_shipdate <= DATE '1998-09-02' GROUP BY ALL ORDER BY ALL;`

// loadTPCH puts tables of TPC-H at scale 1, each as so many files, on the local disk, in the bucket,
// in the root "lake", and by reference in the root "adopted".
func (b *bench) loadTPCH(files map[string]int) *rig.Duck {
	b.startStore()
	duck := rig.NewDuck(b.T)
	duck.Exec("CALL dbgen(sf = 1)")

	for stored, count := range files {
		b.saveAsFiles(duck, stored, count)
	}
	b.upload(b.Path("plain"), "plain")

	b.Run("init", b.direct.URL("lake"))
	b.Run("init", b.direct.URL("adopted"))
	for stored := range files {
		b.Run("append", b.direct.URL("lake"), stored, b.Path("plain", stored), "--create")
		b.Run("append", b.direct.URL("adopted"), stored, b.direct.URL("plain/"+stored), "--create", "--in-place")
	}
	syscall.Sync()
	return duck
}

// saveAsFiles writes a table to the local disk as so many files. The name that it is stored under may have a suffix.
func (b *bench) saveAsFiles(duck *rig.Duck, stored string, count int) {
	table, _, _ := strings.Cut(stored, "_")
	rows := must(strconv.Atoi(duck.Text("SELECT count(*) FROM %s", table)))
	parallel(2, count, func(i int) {
		share := fmt.Sprintf("FROM %s WHERE rowid >= %d AND rowid < %d", table, i*rows/count, (i+1)*rows/count)
		duck.Save(b.Path("plain", stored, fmt.Sprintf("%04d.parquet", i)), share)
	})
}

// scan times one query over many small files and over a few large ones, cold and warm.
func scan(b *bench) {
	duck := b.loadTPCH(map[string]int{"lineitem_1000": 1000, "lineitem_8": 8})
	duck.DB.Close()

	many := b.scanLayout("1000", 1.3)
	few := b.scanLayout("8", 1.1)
	if *chart != "" {
		rig.Check(b.T, os.WriteFile(*chart, drawChart([]panel{many, few}), 0o666))
	}
}

// scanLayout scans the table as so many files, and returns the cold results.
func (b *bench) scanLayout(files string, warmTarget float64) panel {
	w := &work{tables: map[string]string{"lineitem": "lineitem_" + files}, sql: scanSQL}
	others := b.coldPeers(w)
	contenders := []contender{b.floor(w), b.cold("rlfs", "lake", w), b.cold("rlfs, adopted files", "adopted", w)}
	contenders = append(contenders, others...)

	cold := b.compare("cold, "+files+" files", *rounds, contenders...)
	atMost("cold, over the floor", ratio(cold["rlfs"], cold["floor"]), 1.5)
	atMost("the same for adopted files", ratio(cold["rlfs, adopted files"], cold["floor"]), 1.5)
	checkAhead(cold, others)

	b.warm(w, warmTarget, 4*(*rounds))
	return panel{title: files + " files", contenders: contenders, results: cold}
}

func (b *bench) warm(w *work, target float64, rounds int) {
	cache := rig.TempDir(b.T)
	mount := b.Mount(b.slow.URL("lake"), "--cache-dir", cache)
	contenders := []contender{b.local(w), b.through("rlfs", mount, w)}
	if *peers {
		pattern, stop := b.mountPeer("rclone")
		defer stop()
		contenders = append(contenders, contender{"rclone", func() time.Duration { return b.query(w, pattern, "") }})
		b.query(w, pattern, "SET threads = 32;")
	}

	for _, c := range contenders {
		c.run()
	}
	warm := b.compare("warm", rounds, contenders...)
	atMost("warm, over the local disk", ratio(warm["rlfs"], warm["local disk"]), target)

	mount.Stop()
	b.remounted(w, cache, rounds/2)
}

// remounted times the first run of some work in a new mount whose disk cache has the data.
func (b *bench) remounted(w *work, cache string, rounds int) {
	var requests int
	remount := contender{"rlfs", func() time.Duration {
		mount := b.Mount(b.slow.URL("lake"), "--cache-dir", cache)
		defer mount.Stop()

		took := b.through("", mount, w).run()
		made, _ := rig.Count(b.takeRequests(), "^GET lake/data/")
		requests += made
		return took
	}}

	first := b.compare("after a remount", rounds, b.local(w), remount)
	atMost("after a remount, over the local disk", ratio(first["rlfs"], first["local disk"]), 2)
	atMost("requests for data after a remount", float64(requests), 0)
}

// tpch times all of TPC-H's queries, cold and warm.
func tpch(b *bench) {
	files := map[string]int{"lineitem": 8, "orders": 2, "partsupp": 2, "customer": 1, "part": 1, "supplier": 1, "nation": 1, "region": 1}
	duck := b.loadTPCH(files)

	w := &work{tables: map[string]string{}}
	for table := range files {
		w.tables[table] = table
	}
	w.sql = duck.Text("SELECT query FROM tpch_queries() ORDER BY query_nr")
	duck.DB.Close()

	others := b.coldPeers(w)
	contenders := append([]contender{b.cold("rlfs", "lake", w)}, others...)
	cold := b.compare("all 22 queries, cold", *rounds, contenders...)
	checkAhead(cold, others)

	b.warm(w, 1.1, 3*(*rounds))
}

// fetchedBytes compares what a cold mount fetches with what DuckDB reads of the same files on the local disk.
func fetchedBytes(b *bench) {
	const files = 8
	duck := b.loadTPCH(map[string]int{"lineitem": files})
	duck.DB.Close()

	for _, list := range []string{"count(*)", "sum(l_quantity)", "sum(l_extendedprice)", "max(length(l_comment))"} {
		w := &work{tables: map[string]string{"lineitem": "lineitem"}, sql: "SELECT " + list + " FROM lineitem;"}
		readMiB := b.bytesReadLocally(list) / (1 << 20)
		results := b.compare(list, *rounds, b.cold("rlfs", "lake", w))

		fetchedMiB := float64(results["rlfs"].bytes) / (1 << 20)
		atMost(fmt.Sprintf("MiB fetched, where DuckDB reads %.2f", readMiB), fetchedMiB, 2*readMiB+files)
	}
}

// bytesReadLocally is what DuckDB's own log says that it reads to select a list from lineitem on the local disk.
func (b *bench) bytesReadLocally(list string) float64 {
	output := b.Exec("duckdb", "-csv", "-noheader",
		"-c", ".output /dev/null",
		"-c", "CALL enable_logging('FileSystem')",
		"-c", "SELECT "+list+" FROM "+rig.Parquet(b.Path("plain/lineitem/*.parquet")),
		"-c", ".output",
		"-c", "SELECT sum(bytes) FROM duckdb_logs_parsed('FileSystem') WHERE op = 'READ'")
	return must(strconv.ParseFloat(output, 64))
}

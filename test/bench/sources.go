package main

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rlfs/rlfs/test/rig"
)

// otherLake is one table in another system's format, with the script that writes and reads it.
type otherLake struct {
	kind, path     string
	python, script string
	peer           string
}

var (
	deltaLake   = otherLake{kind: "Delta", path: "delta/lineitem", python: "deltalake-python", script: "delta.py", peer: "Polars' scan_delta"}
	icebergLake = otherLake{kind: "Iceberg", path: "iceberg/lineitem", python: "pyiceberg-python", script: "iceberg.py", peer: "pyiceberg"}
)

// python runs one of a lake's script's commands, on a table or a folder.
func (b *bench) python(lake otherLake, command, endpoint, table string) string {
	script := filepath.Join(rig.Checkout(), "test/bench/python", lake.script)
	return b.Exec(rig.Tool(b.T, lake.python), "-P", script, command, endpoint, table)
}

func (l otherLake) url() string { return "s3://" + rig.BucketName + "/" + l.path }

// sources times one query over 1,000 files of a Delta and of an Iceberg table, beside their own readers.
func sources(b *bench) {
	b.startStore()
	duck := rig.NewDuck(b.T)
	duck.Exec("CALL dbgen(sf = 1)")
	b.saveAsFiles(duck, "lineitem", 1000)
	counted := duck.Text("SELECT count(*) FROM lineitem WHERE l_shipdate <= DATE '1998-09-02'")
	duck.DB.Close()

	b.upload(b.Path("plain/lineitem"), deltaLake.path)
	b.upload(b.Path("plain/lineitem"), icebergLake.path+"/data")
	lakes := []otherLake{deltaLake, icebergLake}
	for _, lake := range lakes {
		b.python(lake, "convert", b.direct.Endpoint, lake.url())
	}

	w := &work{tables: map[string]string{"lineitem": "lineitem"}, sql: scanSQL}
	b.coldSources(lakes, w, counted)
	for _, lake := range lakes {
		b.warmSource(lake, w)
	}
}

// scanInPython returns the time by the script's own clock, which starts after its imports.
func (b *bench) scanInPython(lake otherLake, command, table, counted string) time.Duration {
	return parseScan(b.T, b.python(lake, command, b.slow.Endpoint, table), counted)
}

func parseScan(t rig.T, output, counted string) time.Duration {
	seconds, count, _ := strings.Cut(output, " ")
	if count != counted {
		t.Fatalf("a scan counted %s rows, not %s", count, counted)
	}
	return must(time.ParseDuration(seconds + "s"))
}

// fromNothing counts the start of the mount too.
func (b *bench) fromNothing(name string, lake otherLake, scan func(*rig.Mount) time.Duration) contender {
	return contender{name, func() time.Duration {
		start := time.Now()
		mount, stop := b.coldMount(b.slow.URL(lake.path))
		defer stop()
		return time.Since(start) + scan(mount)
	}}
}

func (b *bench) coldSources(lakes []otherLake, w *work, counted string) {
	withDuckDB := func(mount *rig.Mount) time.Duration { return b.through("", mount, w).run() }
	withPolars := func(mount *rig.Mount) time.Duration {
		return b.scanInPython(deltaLake, "scan-folder", mount.Path("main/lineitem/data"), counted)
	}

	var ours, others []contender
	for _, lake := range lakes {
		ours = append(ours, b.fromNothing(lake.kind+", rlfs and DuckDB", lake, withDuckDB), b.fromNothing(lake.kind+", rlfs and Polars", lake, withPolars))
		if *peers {
			others = append(others, contender{lake.peer, func() time.Duration { return b.scanInPython(lake, "scan", lake.url(), counted) }})
		}
	}

	results := b.compare("from nothing to the answer", *rounds, slices.Concat(ours, others)...)
	for _, own := range ours {
		for _, other := range others {
			atMost(own.name+", over "+other.name, ratio(results[own.name], results[other.name]), 1)
		}
	}
}

func (b *bench) warmSource(lake otherLake, w *work) {
	cache := rig.TempDir(b.T)
	mount := b.Mount(b.slow.URL(lake.path), "--cache-dir", cache)
	atMost(lake.kind+", the mirror's share of the table's bytes, in %", 100*bytesUnder(cache)/bytesUnder(b.Path("plain")), 2)

	contenders := []contender{b.local(w), b.through("rlfs", mount, w)}
	for _, c := range contenders {
		c.run()
	}
	warm := b.compare(lake.kind+", again", 4*(*rounds), contenders...)
	atMost("over the local disk", ratio(warm["rlfs"], warm["local disk"]), 1.1)
	mount.Stop()

	var starts []time.Duration
	remounted := contender{"rlfs", func() time.Duration {
		starts = append(starts, timed(func() { mount = b.Mount(b.slow.URL(lake.path), "--cache-dir", cache) }))
		defer mount.Stop()
		return b.through("", mount, w).run()
	}}
	again := b.compare(lake.kind+", after a remount", 2*(*rounds), b.local(w), remounted)
	slices.Sort(starts)
	atMost(fmt.Sprintf("over the local disk, once the mount has started, in %.0f ms", milliseconds(starts[len(starts)/2])), ratio(again["rlfs"], again["local disk"]), 1.5)

	mount = b.Mount(b.slow.URL(lake.path), "--cache-dir", cache)
	defer mount.Stop()
	atMost(lake.kind+", the most seconds until a commit shows", b.slowestCommit(lake, mount), 3)
}

func bytesUnder(dir string) (total float64) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, _ error) error { // the function returns no error
		if entry.Type().IsRegular() {
			total += float64(must(entry.Info()).Size())
		}
		return nil
	})
	return total
}

// slowestCommit reads the table's count of rows all the time, while its own library appends to it.
func (b *bench) slowestCommit(lake otherLake, mount *rig.Mount) (seconds float64) {
	rows := func() int {
		var table struct{ Rows int }
		rig.Check(b.T, json.Unmarshal([]byte(mount.Read("main/lineitem/table.json")), &table))
		return table.Rows
	}

	for range *rounds {
		before := rows()
		seen := make(chan time.Time, 1)
		go func() {
			for rows() == before {
				time.Sleep(20 * time.Millisecond)
			}
			seen <- time.Now()
		}()

		committed := must(strconv.ParseFloat(b.python(lake, "append", b.direct.Endpoint, lake.url()), 64))
		seconds = max(seconds, float64((<-seen).UnixMicro())/1e6-committed)
	}
	return seconds
}

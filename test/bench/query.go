package main

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/test/rig"
)

// work is SQL over some of the tables.
type work struct {
	// tables has, for each table in the SQL, the name that it is stored under.
	tables map[string]string
	sql    string
	// answer is the first that any contender gave, and that all must give.
	answer string
}

var runTime = regexp.MustCompile(`(?m)^Run Time \(s\): real ([\d.]+).*\n?`)

// parseDuckDB takes the times of DuckDB's own timer out of its output, and adds them up.
func parseDuckDB(output string) (took time.Duration, answers string) {
	for _, match := range runTime.FindAllStringSubmatch(output, -1) {
		took += must(time.ParseDuration(match[1] + "s"))
	}
	return took, strings.TrimPrefix(runTime.ReplaceAllString(output, ""), "Success\ntrue\n")
}

// query runs work in DuckDB's command line, and returns the time by DuckDB's own timer. The
// pattern of a table's files has its name for %s.
func (b *bench) query(w *work, pattern, setup string) time.Duration {
	script := setup + "\n.timer on\n"
	for table, stored := range w.tables {
		script += fmt.Sprintf("CREATE VIEW %s AS FROM %s;\n", table, rig.Parquet(fmt.Sprintf(pattern, stored)+"/*.parquet"))
	}

	output := b.Exec(rig.Tool(b.T, "duckdb"), "-unsigned", "-bail", "-csv", "-f", b.Write("query.sql", script+w.sql))
	took, answer := parseDuckDB(output)
	if w.answer == "" {
		w.answer = answer
	}
	if answer != w.answer || took == 0 {
		b.T.Fatalf("%s gave another answer:\n%.500s\nrather than\n%.500s", pattern, answer, w.answer)
	}
	return took
}

func (b *bench) local(w *work) contender {
	return contender{"local disk", func() time.Duration { return b.query(w, b.Path("plain/%s"), "") }}
}

func (b *bench) through(name string, mount *rig.Mount, w *work) contender {
	return contender{name, func() time.Duration { return b.query(w, mount.Path("main/%s/data"), "") }}
}

func (b *bench) cold(name, root string, w *work) contender {
	return contender{name, func() time.Duration {
		mount, stop := b.coldMount(b.slow.URL(root), "--allow-data", b.slow.URL("plain"))
		defer stop()
		return b.through(name, mount, w).run()
	}}
}

// floor downloads the tables, and queries the copies.
func (b *bench) floor(w *work) contender {
	return contender{"floor", func() time.Duration {
		objects := b.open(b.slow.URL("plain"))
		dir := b.Path("floor")
		defer os.RemoveAll(dir)

		downloading := timed(func() { b.download(objects, w, dir) })
		return downloading + b.query(w, dir+"/%s", "")
	}}
}

// download copies the files of some work's tables to a folder, 64 parts at once.
func (b *bench) download(objects *store.Store, w *work, dir string) {
	const partSize = 4 << 20
	type part struct {
		key            string
		offset, length int64
	}

	var parts []part
	for _, stored := range w.tables {
		rig.Check(b.T, os.MkdirAll(dir+"/"+stored, 0o777))
		for info, err := range objects.Walk(context.Background(), stored+"/", "") {
			rig.Check(b.T, err)
			for offset := int64(0); offset < info.Size; offset += partSize {
				parts = append(parts, part{key: info.Key, offset: offset, length: min(partSize, info.Size-offset)})
			}
		}
	}

	parallel(64, len(parts), func(i int) {
		p := parts[i]
		data := make([]byte, p.length)
		file := must(os.OpenFile(dir+"/"+p.key, os.O_WRONLY|os.O_CREATE, 0o666))
		defer file.Close()

		must(objects.ReadInto(context.Background(), p.key, p.offset, data))
		must(file.WriteAt(data, p.offset))
	})
}

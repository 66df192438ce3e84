package main

import (
	"path/filepath"
	"strings"
	"time"

	"github.com/rlfs/rlfs/test/rig"
)

// reader is a program that queries the events in a folder, which may be in the bucket.
type reader struct {
	name string
	// start starts it on some queries, which it asks one after another.
	start func(b *bench, folder string, queries []string) *rig.Process
	// parse returns the time by the program's own clock, and its answers.
	parse func(output string) (time.Duration, string)
}

var readers = []reader{
	{name: "DuckDB", start: startDuckDB, parse: parseDuckDB},
	{name: "Polars", start: startPython("polars"), parse: parsePython},
	{name: "pandas", start: startPython("pandas"), parse: parsePython},
}

// eventsSQL has the queries of python/events.py, under the same names.
var eventsSQL = map[string]string{
	"all":   "SELECT max(hash(COLUMNS(*))) FROM events",
	"three": "SELECT max(total) FROM (SELECT sum(cents) AS total FROM events GROUP BY day, city)",
	"day":   "SELECT max(total) FROM (SELECT sum(cents) AS total FROM events WHERE day = DATE '2026-07-01' GROUP BY day, city)",
	"peek":  "FROM events LIMIT 5",
	"one":   "SELECT sum(cents) FROM events",
	"other": "SELECT sum(customer), sum(quantity) FROM events",
}

// startDuckDB gives it 32 threads wherever the folder is, since with fewer it is far slower on the bucket.
func startDuckDB(b *bench, folder string, queries []string) *rig.Process {
	args := []string{"-unsigned", "-bail", "-csv", "-c", b.httpfsSetup() + "SET threads = 32;", "-c", ".timer on"}
	for _, query := range queries {
		args = append(args, "-c", strings.Replace(eventsSQL[query], "events", rig.Parquet(folder+"/*.parquet"), 1))
	}
	return rig.Start(b.T, b.Command(rig.Tool(b.T, "duckdb"), args...))
}

func startPython(library string) func(*bench, string, []string) *rig.Process {
	return func(b *bench, folder string, queries []string) *rig.Process {
		script := filepath.Join(rig.Checkout(), "test/bench/python/events.py")
		args := append([]string{"-P", script, library, folder, b.slow.Endpoint}, queries...)
		return rig.Start(b.T, b.Command(rig.Tool(b.T, "python"), args...))
	}
}

func parsePython(output string) (time.Duration, string) {
	seconds, answers, _ := strings.Cut(output, " ")
	return must(time.ParseDuration(seconds + "s")), answers
}

// job is what some processes of one reader do at once. Each has its own list of queries.
type job struct {
	name      string
	processes [][]string
}

// do returns the time of the slowest process, and the answers of all.
func (r reader) do(b *bench, j job, folder string) (slowest time.Duration, answers string) {
	var started []*rig.Process
	for _, queries := range j.processes {
		started = append(started, r.start(b, folder, queries))
	}

	for _, process := range started {
		ended := process.Wait()
		if ended.Code != 0 {
			b.T.Fatalf("%s failed on %s: %s", r.name, folder, ended.Stderr)
		}
		took, answer := r.parse(ended.Stdout)
		slowest = max(slowest, took)
		answers += answer
	}
	return slowest, answers
}

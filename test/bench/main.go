// Command bench measures rlfs beside its peers, in one run, and holds each figure to its target.
//
//	go run ./test/bench [flags] [NAME...]
//
// It needs what .ci/install installs. docs/benchmarks.md has the method and the figures.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"regexp"
	"slices"
	"time"

	_ "github.com/duckdb/duckdb-go/v2"

	"github.com/rlfs/rlfs/test/rig"
)

type benchmark struct {
	name string
	run  func(*bench)
}

var benchmarks = []benchmark{
	{"scan", scan},
	{"tpch", tpch},
	{"bytes", fetchedBytes},
	{"network", network},
	{"gateway", gateway},
	{"catalog", catalogs},
	{"commit", commits},
	{"idle", idle},
	{"large", largeFile},
	{"upserts", upserts},
	{"write-memory", writeMemory},
	{"branch", branches},
	{"import", imports},
	{"sources", sources},
	{"source-requests", sourceRequests},
	{"capture", capture},
	{"visibility", visibility},
	{"roots", manyRoots},
	{"lookup", lookups},
	{"growth", growth},
	{"bill", bill},
}

var (
	rounds    = flag.Int("rounds", 5, "how many times to measure each thing")
	peers     = flag.Bool("peers", true, "also measure rclone, s3fs, httpfs, Polars and pyiceberg, which takes minutes")
	chart     = flag.String("chart", "", "write the chart of the scan to this SVG `file`")
	cases     = flag.String("cases", "", "in network, gateway and write-memory, run only the cases whose names match this `pattern`")
	merges    = flag.Int("merges", upsertCount, "in upserts, give delta-rs only this `many` of them, since each can take it half a minute")
	budgetMiB = flag.Int("budget", 768, "in write-memory, the writer's `MiB`; it needs 70 times that of free disk")
	binary    = flag.String("rlfs", "", "measure this `binary` rather than build one")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	for _, name := range flag.Args() {
		if !slices.ContainsFunc(benchmarks, func(b benchmark) bool { return b.name == name }) {
			log.Fatalf("there is no benchmark %q", name)
		}
	}

	rig.Patience = time.Hour
	rig.UseFakeAWS()

	passed := inSession(runAll)
	if !passed {
		os.Exit(1)
	}
}

// runAll runs the chosen benchmarks, each in a session of its own, so that one's failure does not end the rest.
func runAll(whole *session) {
	if *binary == "" {
		*binary = must(rig.Build(rig.TempDir(whole)))
	}

	for _, benchmark := range benchmarks {
		isChosen := flag.NArg() == 0 || slices.Contains(flag.Args(), benchmark.name)
		if !isChosen {
			continue
		}

		fmt.Printf("\n## %s\n", benchmark.name)
		passed := inSession(func(own *session) { benchmark.run(&bench{Machine: rig.NewMachine(own, *binary)}) })
		if !passed {
			whole.failed = true
		}
	}
}

// isChosen reports whether -cases lets a case run.
func isChosen(name string) bool { return regexp.MustCompile(*cases).MatchString(name) }

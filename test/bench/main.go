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
	"runtime"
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
	{"scan", scan}, {"tpch", tpch}, {"bytes", fetchedBytes}, {"catalog", catalogs}, {"commit", commits}, {"idle", idle},
	{"large", largeFile}, {"import", imports}, {"capture", capture}, {"visibility", visibility}, {"roots", manyRoots}, {"lookup", lookups},
	{"growth", growth}, {"bill", bill},
}

var (
	rounds = flag.Int("rounds", 5, "how many times to measure each thing")
	peers  = flag.Bool("peers", true, "also measure rclone, s3fs and httpfs, which takes minutes")
	chart  = flag.String("chart", "", "write the chart of the scan to this SVG `file`")
	binary = flag.String("rlfs", "", "measure this `binary` rather than build one")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	rig.Patience = time.Hour
	for name, value := range map[string]string{"AWS_ACCESS_KEY_ID": rig.AccessKey, "AWS_SECRET_ACCESS_KEY": rig.SecretKey, "AWS_EC2_METADATA_DISABLED": "true"} {
		os.Setenv(name, value)
	}
	for _, name := range flag.Args() {
		if !slices.ContainsFunc(benchmarks, func(b benchmark) bool { return b.name == name }) {
			log.Fatalf("there is no benchmark %q", name)
		}
	}
	whole := &session{}
	if !whole.try(whole.runAll) {
		os.Exit(1)
	}
}

func (s *session) runAll() {
	if *binary == "" {
		*binary = must(rig.Build(rig.TempDir(s)))
	}
	for _, benchmark := range benchmarks {
		if flag.NArg() == 0 || slices.Contains(flag.Args(), benchmark.name) {
			fmt.Printf("\n## %s\n", benchmark.name)
			own := &session{}
			if !own.try(func() { benchmark.run(&bench{Machine: rig.NewMachine(own, *binary)}) }) {
				s.failed = true
			}
		}
	}
}

// session stands in for a test.
type session struct {
	cleanups []func()
	failed   bool
}

func (s *session) Helper()                          {}
func (s *session) Cleanup(cleanup func())           { s.cleanups = append(s.cleanups, cleanup) }
func (s *session) Skipf(format string, args ...any) { s.Fatalf(format, args...) }

func (s *session) Errorf(format string, args ...any) {
	log.Printf(format, args...)
	s.failed = true
}

func (s *session) Fatalf(format string, args ...any) {
	s.Errorf(format, args...)
	runtime.Goexit()
}

func (s *session) try(work func()) bool {
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer func() {
			for _, cleanup := range slices.Backward(s.cleanups) {
				cleanup()
			}
		}()
		work()
	}()
	<-done
	return !s.failed
}

func must[V any](value V, err error) V {
	if err != nil {
		panic(err)
	}
	return value
}

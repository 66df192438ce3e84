package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"time"

	"github.com/rlfs/rlfs/test/rig"
)

const comment = `{"comment": {"table": "t", "text": "a"}}`

func (b *bench) newWriter(root, columns, partitionBy string) *rig.Writer {
	b.Run("init", root)
	b.Run("create", root, "t", columns, "--partition-by", partitionBy)
	return b.StartWriter(root)
}

func commits(b *bench) {
	const each = 100
	b.startStore()
	w, objects, puts := b.newWriter(b.slow.URL("lake"), "id INT", ""), b.open(b.slow.URL("puts")), 0
	clients := func(count int) func() time.Duration {
		return func() time.Duration {
			return timed(func() { parallel(count, count*each, func(int) { w.Apply(comment) }) }) / time.Duration(count*each)
		}
	}
	results := b.compare("time for each commit", *rounds, contender{"one PUT", func() time.Duration {
		return timed(func() {
			for range each {
				puts++
				rig.Check(b.T, objects.Create(context.Background(), fmt.Sprint(puts), make([]byte, 300)))
			}
		}) / each
	}}, contender{"one client", clients(1)}, contender{"64 clients", clients(64)})
	atMost("a commit, over one PUT", ratio(results["one client"], results["one PUT"]), 1.2)
	atLeast("the rate of 64 clients, over one's", ratio(results["one client"], results["64 clients"]), 25)
}

func idle(b *bench) {
	const periods = 20
	b.startStore()
	b.Run("init", b.direct.URL("lake"))
	mount := b.Mount(b.slow.URL("lake"))
	mount.List("main")
	time.Sleep(1500 * time.Millisecond)
	b.requests()
	_, before := mount.Usage()
	time.Sleep(periods * time.Second)
	_, after := mount.Usage()
	atMost("requests in a staleness period", float64(len(b.requests()))/periods, 1)
	atMost("per cent of a core", (after-before).Seconds()/periods*100, 1)
}

// largeFile appends 5 GB, and then reads it all over.
func largeFile(b *bench) {
	const size = 5_000_000_000
	file := rig.NewDuck(b.T).Save(b.Path("large.parquet"), fmt.Sprintf("SELECT hash(range) AS a, hash(range, 1) AS b FROM range(%d)", size/16), "COMPRESSION uncompressed")
	b.Run("init", "lake")
	w := b.StartWriter("lake")
	took := timed(func() { b.Run("append", "lake", "t", file, "--create") })
	atMost(fmt.Sprintf("MiB for the writer to append 5 GB, in %.0f s", took.Seconds()), peakMiB(w.Process), 1024)
	rig.Check(b.T, os.Remove(file))

	for _, memory := range []float64{512, 128} {
		mount, stop := b.coldMount("lake", "--memory", fmt.Sprint(memory, "MiB"), "--cache-size", "1GiB")
		served := must(os.Open(mount.Path("main/t/data", mount.List("main/t/data")[0])))
		took := timed(func() {
			parallel(256, 20_000, func(int) { must(served.ReadAt(make([]byte, 1+rand.N(128<<10)), rand.Int64N(size-128<<10))) })
		})
		atMost(fmt.Sprintf("MiB for 256 readers' 20,000 seeks, in %.0f s, with --memory %.0fMiB", took.Seconds(), memory), peakMiB(mount.Process), memory*1.25)
		served.Close()
		stop()
	}
}

func imports(b *bench) {
	duck, roots := rig.NewDuck(b.T), 0
	of := func(snapshots int) contender {
		catalog := b.AppendOnlyDuckLake(duck, fmt.Sprint(snapshots), snapshots)
		return contender{fmt.Sprint(snapshots), func() time.Duration {
			roots++
			return timed(func() { b.Run("import", fmt.Sprint("lake", roots), catalog) })
		}}
	}
	results := b.compare("importing so many snapshots", *rounds, of(1000), of(10_000))
	atMost("ten times the snapshots, over the time of one", ratio(results["10000"], results["1000"]), 11)
}

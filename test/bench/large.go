package main

import (
	"fmt"
	"math/rand/v2"
	"os"

	"github.com/rlfs/rlfs/test/rig"
)

// largeFile appends 5 GB, and then reads it all over.
func largeFile(b *bench) {
	const size = 5_000_000_000
	rows := fmt.Sprintf("SELECT hash(range) AS a, hash(range, 1) AS b FROM range(%d)", size/16)
	file := rig.NewDuck(b.T).Save(b.Path("large.parquet"), rows, "COMPRESSION uncompressed")
	b.Run("init", "lake")
	w := b.StartWriter("lake")

	took := timed(func() { b.Run("append", "lake", "t", file, "--create") })
	atMost(fmt.Sprintf("MiB for the writer to append 5 GB, in %.0f s", took.Seconds()), peakMiB(w.Process), 1024)
	rig.Check(b.T, os.Remove(file))

	for _, memory := range []float64{512, 128} {
		mount, stop := b.coldMount("lake", "--memory", fmt.Sprint(memory, "MiB"), "--cache-size", "1GiB")
		served := must(os.Open(mount.Path("main/t/data", mount.List("main/t/data")[0])))
		readSomewhere := func(int) {
			const most = 128 << 10
			must(served.ReadAt(make([]byte, 1+rand.N(most)), rand.Int64N(size-most)))
		}

		took := timed(func() { parallel(256, 20_000, readSomewhere) })
		what := fmt.Sprintf("MiB for 256 readers' 20,000 seeks, in %.0f s, with --memory %.0fMiB", took.Seconds(), memory)
		atMost(what, peakMiB(mount.Process), memory*1.25)

		served.Close()
		stop()
	}
}

package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"time"

	"github.com/rlfs/rlfs/test/rig"
)

const (
	tradeColumns = "ts TIMESTAMP, symbol VARCHAR, side VARCHAR, price DOUBLE, size INT"
	tradeKeys    = "day(ts), symbol"
)

var sides = []string{"buy", "sell"}

func appendTrade(out []byte, i int) []byte {
	at := time.Date(2026, 12, 25, 9, 0, 0, 0, time.UTC).Add(time.Duration(i) * 1001 * time.Microsecond)
	symbol := rand.N(100)
	side := sides[rand.N(len(sides))]
	price := 90 + 20*rand.Float64()
	size := 1 + rand.N(1000)

	return fmt.Appendf(out, `{"ts":"%s","symbol":"SYM%d","side":%q,"price":%.2f,"size":%d}`+"\n",
		at.Format("2006-01-02T15:04:05.000000"), symbol, side, price, size)
}

// capture measures how fast, and in how much memory, a feed's rows are taken in.
func capture(b *bench) {
	const rows = 6_000_000
	var feed []byte
	for i := range rows {
		feed = appendTrade(feed, i)
	}
	path := b.Write("feed.jsonl", string(feed))

	roots := 0
	peak := 0.0
	results := b.compare("6,000,000 rows over 100 instruments", min(*rounds, 3), contender{"rlfs", func() time.Duration {
		roots++
		took, mib := b.captureFile(fmt.Sprint("lake", roots), path, rows)
		peak = max(peak, mib)
		return took
	}})

	atLeast("rows a second", math.Round(rows/results["rlfs"].took.Seconds()), 200_000)
	atMost("MiB for the writer and the feed's command", peak, 512)
}

// captureFile feeds a file of so many rows to a new root. The memory is that of the writer and the command together.
func (b *bench) captureFile(root, path string, rows int) (took time.Duration, mib float64) {
	input := must(os.Open(path))
	defer input.Close()
	w := b.newWriter(root, tradeColumns, tradeKeys)
	defer w.Stop()
	command := b.Command(b.Binary, "capture", root, "t", "--producer", "feed")
	command.Stdin = input

	start := time.Now()
	client := rig.Start(b.T, command)
	clientPeak := 0.0
	for !client.Ended() { // its peak can be read only while it runs
		clientPeak = max(clientPeak, peakMiB(client))
		time.Sleep(20 * time.Millisecond)
	}
	took = time.Since(start)
	mib = peakMiB(w.Process) + clientPeak

	counted := b.Run("sql", root, "SELECT count(*) AS n FROM t", "--format", "csv")
	if counted != fmt.Sprint("n\n", rows) {
		b.T.Fatalf("rows are missing: %s", client.Stderr())
	}
	return took, mib
}

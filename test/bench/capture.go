package main

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"time"

	"github.com/rlfs/rlfs/test/rig"
)

const (
	tradeColumns = "ts TIMESTAMP, symbol VARCHAR, side VARCHAR, price DOUBLE, size INT"
	tradeKeys    = "day(ts), symbol"
)

func appendTrade(out []byte, i int) []byte {
	at := time.Date(2026, 12, 25, 9, 0, 0, 0, time.UTC).Add(time.Duration(i) * 1001 * time.Microsecond)
	return fmt.Appendf(out, `{"ts":"%s","symbol":"SYM%d","side":%q,"price":%.2f,"size":%d}`+"\n",
		at.Format("2006-01-02T15:04:05.000000"), rand.N(100), []string{"buy", "sell"}[rand.N(2)], 90+20*rand.Float64(), 1+rand.N(1000))
}

func capture(b *bench) {
	const rows = 6_000_000
	var feed []byte
	for i := range rows {
		feed = appendTrade(feed, i)
	}
	path, roots, peak := b.Write("feed.jsonl", string(feed)), 0, 0.0
	took := b.compare("6,000,000 rows over 100 instruments", min(*rounds, 3), contender{"rlfs", func() time.Duration {
		roots++
		root, input := fmt.Sprint("lake", roots), must(os.Open(path))
		defer input.Close()
		w, command := b.newWriter(root, tradeColumns, tradeKeys), b.Command(b.Binary, "capture", root, "t", "--producer", "feed")
		defer w.Stop()
		command.Stdin = input
		start, client, clientPeak := time.Now(), rig.Start(b.T, command), 0.0
		for ; !client.Ended(); time.Sleep(20 * time.Millisecond) {
			clientPeak = max(clientPeak, peakMiB(client))
		}
		took := time.Since(start)
		if peak = max(peak, peakMiB(w.Process)+clientPeak); b.Run("sql", root, "SELECT count(*) AS n FROM t", "--format", "csv") != fmt.Sprint("n\n", rows) {
			b.T.Fatalf("rows are missing: %s", client.Stderr())
		}
		return took
	}})["rlfs"].took
	atLeast("rows a second", math.Round(rows/took.Seconds()), 200_000)
	atMost("MiB for the writer and the feed's command", peak, 512)
}

// visibility feeds 10,000 rows a second for 30 seconds, and watches a mount for them.
func visibility(b *bench) {
	const ticks, rowsATick, tick = 3000, 100, 10 * time.Millisecond
	b.startStore()
	for _, c := range []struct {
		name, root string
		target     float64
	}{{"a local root", "lake", 1}, {"the slow store", b.slow.URL("lake"), 2}} {
		w, mount := b.newWriter(c.root, tradeColumns, tradeKeys), b.Mount(c.root)
		command := b.Command(b.Binary, "capture", c.root, "t")
		in, client, start := must(command.StdinPipe()), rig.Start(b.T, command), time.Now()
		go func() {
			defer in.Close()
			for i := range ticks {
				var rows []byte
				for j := range rowsATick {
					rows = appendTrade(rows, i*rowsATick+j)
				}
				time.Sleep(time.Until(start.Add(time.Duration(i) * tick)))
				must(in.Write(rows))
			}
		}()
		var delays []time.Duration // from when each tick's rows were due to be sent
		for ; len(delays) < ticks; time.Sleep(tick) {
			var table struct{ Rows int }
			rig.Check(b.T, json.Unmarshal([]byte(mount.Read("main/t/table.json")), &table))
			for len(delays) < table.Rows/rowsATick {
				delays = append(delays, time.Since(start)-time.Duration(len(delays))*tick)
			}
		}
		slices.Sort(delays)
		atMost(fmt.Sprintf("seconds until a row is visible on %s, at the 99th percentile (median %.2f)", c.name, delays[ticks/2].Seconds()), delays[ticks*99/100].Seconds(), c.target)
		client.Wait()
		mount.Stop()
		w.Stop()
	}
}

func manyRoots(b *bench) {
	const most, each = 8, 60
	b.startStore()
	var writers []*rig.Writer
	var roots []string
	for i := range most {
		roots = append(roots, b.slow.URL(fmt.Sprint("lake", i)))
		writers = append(writers, b.newWriter(roots[i], "id INT", ""))
		for range 33 { // which leaves each with an SST, and a tail of about the usual length
			writers[i].Apply(rig.AppendText("t", "id\n1\n"))
		}
	}
	overRoots := func(run func(count int) time.Duration) (all []contender) {
		for _, count := range []int{1, 2, 4, most} {
			all = append(all, contender{fmt.Sprint(count), func() time.Duration { return run(count) }})
		}
		return all
	}
	mounts := b.compare("mounting so many roots, cold, and listing their table", 2**rounds, overRoots(func(count int) time.Duration {
		start := time.Now()
		mount, stop := b.coldMount(append(roots[:count:count], "--union")...)
		defer stop()
		mount.List("main/t/data")
		return time.Since(start)
	})...)
	atMost("8 roots, over one", ratio(mounts["8"], mounts["1"]), 1.5)

	for _, kind := range [][2]string{{"commit without data", comment}, {"append of CSV", rig.AppendText("t", "id\n1\n")}} {
		rates := b.compare("time for each "+kind[0]+", with a client on each of so many roots", min(*rounds, 3), overRoots(func(count int) time.Duration {
			return timed(func() {
				parallel(count, count, func(root int) {
					for range each {
						writers[root].Apply(kind[1])
					}
				})
			}) / time.Duration(count*each)
		})...)
		atLeast("the rate of 8 roots, over one's", ratio(rates["1"], rates["8"]), 7)
	}
}

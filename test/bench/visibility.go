package main

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/rlfs/rlfs/test/rig"
)

// The feed sends a batch of rows each period, which makes 10,000 rows a second for 30 seconds.
const (
	feedBatches = 3000
	rowsABatch  = 100
	feedPeriod  = 10 * time.Millisecond
)

// visibility measures how long a feed's rows take to show in a mount.
func visibility(b *bench) {
	b.startStore()
	b.visibleWithin("a local root", "lake", 1)
	b.visibleWithin("the slow store", b.slow.URL("lake"), 2)
}

func (b *bench) visibleWithin(name, root string, targetSeconds float64) {
	w := b.newWriter(root, tradeColumns, tradeKeys)
	mount := b.Mount(root)
	command := b.Command(b.Binary, "capture", root, "t")
	in := must(command.StdinPipe())
	client := rig.Start(b.T, command)

	start := time.Now()
	go sendBatches(in, start)
	delays := b.watchBatches(mount, start)

	slices.Sort(delays)
	what := fmt.Sprintf("seconds until a row is visible on %s, at the 99th percentile (median %.2f)", name, delays[feedBatches/2].Seconds())
	atMost(what, delays[feedBatches*99/100].Seconds(), targetSeconds)

	client.Wait()
	mount.Stop()
	w.Stop()
}

// dueTime is when a batch is to be sent.
func dueTime(start time.Time, batch int) time.Time {
	return start.Add(time.Duration(batch) * feedPeriod)
}

func sendBatches(in io.WriteCloser, start time.Time) {
	defer in.Close()
	for batch := range feedBatches {
		var rows []byte
		for i := range rowsABatch {
			rows = appendTrade(rows, batch*rowsABatch+i)
		}

		time.Sleep(time.Until(dueTime(start, batch)))
		must(in.Write(rows))
	}
}

// watchBatches returns, for each batch, how long after it was due it showed in the mount.
func (b *bench) watchBatches(mount *rig.Mount, start time.Time) (delays []time.Duration) {
	for len(delays) < feedBatches {
		var table struct{ Rows int }
		rig.Check(b.T, json.Unmarshal([]byte(mount.Read("main/t/table.json")), &table))

		for batch := len(delays); batch < table.Rows/rowsABatch; batch++ {
			delays = append(delays, time.Since(dueTime(start, batch)))
		}
		time.Sleep(feedPeriod)
	}
	return delays
}

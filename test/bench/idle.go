package main

import (
	"time"
)

// idle measures what a mount costs while nobody reads it.
func idle(b *bench) {
	const periods = 20
	b.startStore()
	b.Run("init", b.direct.URL("lake"))
	mount := b.Mount(b.slow.URL("lake"))
	mount.List("main")
	time.Sleep(1500 * time.Millisecond)

	b.takeRequests()
	_, before := mount.Usage()
	time.Sleep(periods * time.Second)
	_, after := mount.Usage()

	atMost("requests in a staleness period", float64(len(b.takeRequests()))/periods, 1)
	atMost("per cent of a core", (after-before).Seconds()/periods*100, 1)
}

package main

import (
	"fmt"
	"time"

	"github.com/rlfs/rlfs/test/rig"
)

// bill counts each process's requests to the store, by the kinds that clouds price.
func bill(b *bench) {
	const window = time.Minute
	b.startStore()
	ways := []*rig.Bucket{b.direct.Another(), b.direct.Another(), b.direct.Another()}
	w := b.newWriter(ways[0].URL("lake"), "id INT", "")
	b.Start("writer", ways[1].URL("lake"), "--standby", "--socket", "standby.sock")
	mount := b.Mount(ways[2].URL("lake"))
	mount.List("main")
	time.Sleep(15 * time.Second)

	measure := func(title string, eachSecond func()) {
		for _, way := range ways {
			way.Take()
		}
		for ticks, left := time.Tick(time.Second), window; left > 0; left -= time.Second {
			eachSecond()
			<-ticks
		}

		fmt.Println("requests an hour,", title)
		for i, name := range []string{"writer", "standby", "mount"} {
			requests := ways[i].Take()
			fmt.Printf("  %-8s", name)
			for _, method := range []string{"PUT", "LIST", "GET", "DELETE"} {
				count, _ := rig.Count(requests, "^"+method+" ")
				fmt.Printf(" %6d %s", count*int(time.Hour/window), method)
			}
			fmt.Println()
		}
	}
	measure("idle", func() {})
	measure("with an append and a listing each second", func() {
		w.Apply(rig.AppendText("t", "id\n1\n"))
		mount.List("main/t/data")
	})
}

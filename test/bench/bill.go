package main

import (
	"fmt"
	"time"

	"github.com/rlfs/rlfs/test/rig"
)

// billWindow is how long requests are counted for.
const billWindow = time.Minute

// bill counts each process's requests to the store, by the kinds that clouds price.
func bill(b *bench) {
	b.startStore()
	ofWriter := b.direct.Another()
	ofStandby := b.direct.Another()
	ofMount := b.direct.Another()

	w := b.newWriter(ofWriter.URL("lake"), "id INT", "")
	b.Start("writer", ofStandby.URL("lake"), "--standby", "--socket", "standby.sock")
	mount := b.Mount(ofMount.URL("lake"))
	mount.List("main")
	time.Sleep(15 * time.Second)

	measure := func(title string, eachSecond func()) {
		ofWriter.Take()
		ofStandby.Take()
		ofMount.Take()

		ticks := time.Tick(time.Second)
		for range billWindow / time.Second {
			eachSecond()
			<-ticks
		}

		fmt.Println("requests an hour,", title)
		printHourly("writer", ofWriter.Take())
		printHourly("standby", ofStandby.Take())
		printHourly("mount", ofMount.Take())
	}

	measure("idle", func() {})
	measure("with an append and a listing each second", func() {
		w.Apply(rig.AppendText("t", "id\n1\n"))
		mount.List("main/t/data")
	})
}

func printHourly(process string, requests []rig.StoreRequest) {
	fmt.Printf("  %-8s", process)
	for _, method := range []string{"PUT", "LIST", "GET", "DELETE"} {
		count, _ := rig.Count(requests, "^"+method+" ")
		fmt.Printf(" %6d %s", count*int(time.Hour/billWindow), method)
	}
	fmt.Println()
}

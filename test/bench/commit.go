package main

import (
	"context"
	"fmt"
	"time"

	"github.com/rlfs/rlfs/test/rig"
)

const comment = `{"comment": {"table": "t", "text": "a"}}`

// commits compares a commit with one bare PUT, and many clients with one.
func commits(b *bench) {
	const each = 100
	b.startStore()
	w := b.newWriter(b.slow.URL("lake"), "id INT", "")
	objects := b.open(b.slow.URL("puts"))

	puts := 0
	barePuts := func() time.Duration {
		took := timed(func() {
			for range each {
				puts++
				rig.Check(b.T, objects.Create(context.Background(), fmt.Sprint(puts), make([]byte, 300)))
			}
		})
		return took / each
	}
	clients := func(count int) func() time.Duration {
		return func() time.Duration {
			took := timed(func() { parallel(count, count*each, func(int) { w.Apply(comment) }) })
			return took / time.Duration(count*each)
		}
	}

	results := b.compare("time for each commit", *rounds,
		contender{"one PUT", barePuts},
		contender{"one client", clients(1)},
		contender{"64 clients", clients(64)})
	atMost("a commit, over one PUT", ratio(results["one client"], results["one PUT"]), 1.2)
	atLeast("the rate of 64 clients, over one's", ratio(results["one client"], results["64 clients"]), 25)
}

package main

import (
	"fmt"
	"slices"
	"time"

	"github.com/rlfs/rlfs/test/rig"
)

const mostRoots = 8

// manyRoots measures how mounts and commits scale with the number of roots.
func manyRoots(b *bench) {
	b.startStore()
	appendRow := rig.AppendText("t", "id\n1\n")

	var writers []*rig.Writer
	var roots []string
	for i := range mostRoots {
		root := b.slow.URL(fmt.Sprint("lake", i))
		w := b.newWriter(root, "id INT", "")
		for range 33 { // which leaves each with an SST, and a tail of about the usual length
			w.Apply(appendRow)
		}
		roots = append(roots, root)
		writers = append(writers, w)
	}

	b.mountRoots(roots)
	b.commitToRoots("commit without data", writers, comment)
	b.commitToRoots("append of CSV", writers, appendRow)
}

// overRoots makes a contender for each number of roots, which is its name.
func overRoots(run func(count int) time.Duration) (all []contender) {
	for _, count := range []int{1, 2, 4, mostRoots} {
		all = append(all, contender{fmt.Sprint(count), func() time.Duration { return run(count) }})
	}
	return all
}

func (b *bench) mountRoots(roots []string) {
	contenders := overRoots(func(count int) time.Duration {
		start := time.Now()
		mount, stop := b.coldMount(slices.Concat(roots[:count], []string{"--union"})...)
		defer stop()

		mount.List("main/t/data")
		return time.Since(start)
	})

	mounts := b.compare("mounting so many roots, cold, and listing their table", 2*(*rounds), contenders...)
	atMost("8 roots, over one", ratio(mounts["8"], mounts["1"]), 1.5)
}

func (b *bench) commitToRoots(what string, writers []*rig.Writer, mutation string) {
	const each = 60
	client := func(root int) {
		for range each {
			writers[root].Apply(mutation)
		}
	}
	contenders := overRoots(func(count int) time.Duration {
		took := timed(func() { parallel(count, count, client) })
		return took / time.Duration(count*each)
	})

	rates := b.compare("time for each "+what+", with a client on each of so many roots", min(*rounds, 3), contenders...)
	atLeast("the rate of 8 roots, over one's", ratio(rates["1"], rates["8"]), 7)
}

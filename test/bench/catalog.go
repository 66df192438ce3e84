package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/test/rig"
)

const filesASnapshot = 10

// buildCatalog makes a root whose table "small" has 100 files, and whose table "large" gains ten with each snapshot.
func (b *bench) buildCatalog(root string, snapshots int) {
	b.Run("init", root)

	// The files are all one object, by a million names: in/0/0.parquet to in/999/999.parquet.
	file := rig.NewDuck(b.T).Save(b.Path(root, "in/file.parquet"), "SELECT range AS id, 'row ' || range AS note FROM range(10)")
	for i := range 1000 {
		rig.Check(b.T, os.Symlink(".", b.Path(root, "in", fmt.Sprint(i))))
		rig.Check(b.T, os.Symlink(filepath.Base(file), b.Path(root, "in", fmt.Sprint(i, ".parquet"))))
	}

	w := b.StartWriter(root)
	defer w.Stop()
	commitAppend(w, registration("small", 0, 100))
	commitAppend(w, registration("large", 0, filesASnapshot))

	took := timed(func() {
		parallel(64, snapshots-1, func(i int) { commitAppend(w, registration("large", (i+1)*filesASnapshot, filesASnapshot)) })
	})
	fmt.Printf("\n%d files in %d snapshots: committed in %.0f s, by a writer of %.0f MiB\n",
		snapshots*filesASnapshot, snapshots, took.Seconds(), peakMiB(w.Process))
}

// registration appends some of the names that buildCatalog makes.
func registration(table string, first, count int) *api.Append {
	change := &api.Append{Table: table, Create: true}
	for i := first; i < first+count; i++ {
		object := fmt.Sprintf("in/%d/%d.parquet", i/1000, i%1000)
		change.Files = append(change.Files, &api.File{Source: &api.File_Object{Object: object}})
	}
	return change
}

func commitAppend(w *rig.Writer, change *api.Append) {
	mutation := &api.Mutation{Kind: &api.Mutation_Append{Append: change}}
	must(w.Commit(context.Background(), &api.CommitRequest{Mutations: []*api.Mutation{mutation}}))
}

// catalogs measures mounts and writers of roots with up to a million files.
func catalogs(b *bench) {
	b.startStore()
	for _, snapshots := range []int{10_000, 100_000} {
		root := fmt.Sprint("lake", snapshots)
		b.buildCatalog(root, snapshots)
		b.upload(b.Path(root), root)

		url := b.slow.URL(root)
		b.firstListing(url, "main/small/data")
		b.firstListing(url, fmt.Sprintf("@snapshot/%d/main/small/data", snapshots/2))
		b.firstListing(url, "@snapshot/11/main/large/data")
		b.crawl(url, snapshots*filesASnapshot)
		b.takeover(url)
		b.replaceAll(root)
	}
}

// replaceAll replaces the large table's files with 100, which must then list about as fast as a fresh table's.
func (b *bench) replaceAll(root string) {
	w := b.StartWriter(root)
	replacement := registration("large", 0, 100)
	replacement.Replace = true
	took := timed(func() { commitAppend(w, replacement) })
	commitAppend(w, registration("fresh", 0, 100))
	fmt.Printf("replacing them all took %.1f s, by a writer of %.0f MiB\n", took.Seconds(), peakMiB(w.Process))
	w.Stop()

	b.upload(b.Path(root), root+"-replaced")
	list := func(table string) contender {
		return contender{table, func() time.Duration {
			mount, stop := b.coldMount(b.slow.URL(root + "-replaced"))
			defer stop()
			return timed(func() { mount.List("main", table, "data") })
		}}
	}

	listed := b.compare("listing 100 files, cold", *rounds, list("fresh"), list("large"))
	atMost("after the replacement, over a fresh table", ratio(listed["large"], listed["fresh"]), 2)
}

func (b *bench) firstListing(url, path string) {
	b.takeRequests()
	start := time.Now()
	mount, stop := b.coldMount(url)
	defer stop()
	files := len(mount.List(path))

	what := fmt.Sprintf("to mount and list %s (%d files, %.0f ms)", path, files, milliseconds(time.Since(start)))
	atMost("round trips "+what, float64(rig.RoundTrips(b.takeRequests())), 12)
	atMost("MiB for that", peakMiB(mount.Process), 100)
}

func (b *bench) crawl(url string, files int) {
	find := func(dir string) time.Duration {
		return timed(func() { b.Exec("find", dir, "-size", "+1M") })
	}

	mount, stop := b.coldMount(url)
	defer stop()
	took := find(mount.Path("main/large/data"))
	atMost(fmt.Sprintf("MiB for find over %d files, in %.1f s", files, took.Seconds()), peakMiB(mount.Process), 512*1.25)
	if files > 100_000 {
		return
	}

	for _, name := range mount.List("main/large/data") {
		b.Write("folder/"+name, "")
	}
	syscall.Sync()

	results := b.compare("find -size over them", 2*(*rounds),
		contender{"local disk", func() time.Duration { return find(b.Path("folder")) }},
		contender{"rlfs, again", func() time.Duration { return find(mount.Path("main/large/data")) }},
		contender{"rlfs, first", func() time.Duration {
			mount, stop := b.coldMount(url)
			defer stop()
			return find(mount.Path("main/large/data"))
		}})
	atMost("the first, over the local disk", ratio(results["rlfs, first"], results["local disk"]), 4)
	atMost("again, over the local disk", ratio(results["rlfs, again"], results["local disk"]), 1.1)
}

func (b *bench) takeover(url string) {
	old := b.StartWriter(url, "--socket", "old.sock")
	old.Signal(syscall.SIGSTOP)
	defer old.Kill()

	b.takeRequests()
	w := b.StartWriter(url, "--takeover")
	defer w.Stop()
	w.Apply(rig.AppendText("small", "id\n1\n"))
	atMost("round trips from a takeover to its first append", float64(rig.RoundTrips(b.takeRequests())), 15)
}

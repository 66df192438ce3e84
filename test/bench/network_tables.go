package main

import (
	"fmt"
	"os"
	"sync"
	"syscall"

	"github.com/rlfs/rlfs/test/rig"
)

const (
	eventRows    = 6_000_000
	eventColumns = "id BIGINT, ts TIMESTAMP, day DATE, customer INT, city VARCHAR, score DOUBLE, quantity INT, shard INT, cents BIGINT, note VARCHAR"
)

// eventsIn is a year of events, in order of time, with some numbers. Their shard is the file that they belong in.
func eventsIn(files, first, end int) string {
	return fmt.Sprintf(`SELECT id, ts, ts::DATE AS day, (hash(id, 1) %% 1000000)::INT AS customer, 'city ' || hash(id * 3) %% 200 AS city,
		hash(id * 5) / 1e19 AS score, (hash(id * 7) %% 100)::INT AS quantity, (id * %d // %d)::INT AS shard,
		(hash(id * 11) %% 1000000)::BIGINT AS cents, 'note ' || md5(id::VARCHAR)[:15] AS note
		FROM (SELECT range AS id, TIMESTAMP '2026-01-01' + INTERVAL (range * 5256) MILLISECOND AS ts FROM range(%d, %d))`, files, eventRows, first, end)
}

// layout is the events as so many files, in the ways that they can get into a root. Each is made when it is first wanted.
type layout struct {
	files int
	ways  []way
}

// way is one table of the events.
type way struct {
	name string
	// load returns the path of the root that has the table, and that of a folder with the same files. Both are in the bucket.
	load func() (root, plain string)
}

func (b *bench) newLayout(files int) layout {
	name := fmt.Sprint("events_", files)
	plain := "plain/" + name
	save := sync.OnceFunc(func() { b.saveEvents(plain, files) })

	appended := func() (string, string) {
		save()
		return b.newEventsRoot("appended_"+name, b.Path(plain)), plain
	}
	adopted := func() (string, string) {
		save()
		return b.newEventsRoot("adopted_"+name, b.direct.URL(plain), "--in-place"), plain
	}
	captured := func() (string, string) {
		root := "captured_" + name
		b.captureEvents(root, files)
		b.copyEvents(root, "plain/"+root)
		return root, "plain/" + root
	}

	return layout{files: files, ways: []way{
		{name: "appended", load: sync.OnceValues(appended)},
		{name: "adopted", load: sync.OnceValues(adopted)},
		{name: "captured", load: sync.OnceValues(captured)},
	}}
}

// saveEvents writes the files to a path on the local disk, and to the same in the bucket.
func (b *bench) saveEvents(path string, files int) {
	duck := rig.NewDuck(b.T)
	defer duck.DB.Close()

	parallel(2, files, func(i int) {
		duck.Save(b.Path(path, fmt.Sprintf("%04d.parquet", i)), eventsIn(files, i*eventRows/files, (i+1)*eventRows/files))
	})
	b.upload(b.Path(path), path)
}

func (b *bench) newEventsRoot(root string, input ...string) string {
	b.Run("init", b.direct.URL(root))
	b.Run(append([]string{"append", b.direct.URL(root), "events", "--create"}, input...)...)
	syscall.Sync()
	return root
}

// captureEvents feeds the rows as JSON. Partitions keep small files apart, and large ones are left to the writer's merging.
func (b *bench) captureEvents(root string, files int) {
	duck := rig.NewDuck(b.T)
	feed := duck.Save(b.Path("feed.jsonl"), eventsIn(files, 0, eventRows), "FORMAT json")
	duck.DB.Close()
	defer os.Remove(feed)

	url := b.direct.URL(root)
	create := []string{"create", url, "events", eventColumns}
	if files > fewFiles {
		create = append(create, "--partition-by", "shard")
	}
	b.Run("init", url)
	b.Run(create...)
	b.Exec("sh", "-c", `exec "$0" capture "$1" events < "$2"`, b.Binary, url, feed)
}

// copyEvents puts the files of a root's table in a folder of the bucket.
func (b *bench) copyEvents(root, path string) {
	mount, stop := b.coldMount(b.direct.URL(root))
	defer stop()

	data := mount.Path("main/events/data")
	fmt.Printf("%s has %d files, of %.0f MB in all\n", root, len(mount.List("main/events/data")), bytesUnder(data)/1e6)
	b.upload(data, path)
	syscall.Sync()
}

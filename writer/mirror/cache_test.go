package mirror_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rlfs/rlfs/blockcache"
	"github.com/rlfs/rlfs/internal/storage/onefile"
	"github.com/rlfs/rlfs/snapshots"
	"github.com/rlfs/rlfs/test/assert"
	"github.com/rlfs/rlfs/test/rig"
)

func TestTheCacheCanBeDeletedUnderAnOpenFile(t *testing.T) {
	w := newWorld(t, rig.LocalShelf)
	w.putRows("f/day=1/a.parquet", 1) // its key makes a column, which only the mirror has
	r := w.open(w.shelf.URL("f"))
	file := assert.Must(r.Open("main/f/data/" + r.list("main/f/data")[0]))
	defer file.Close()

	assert.NoError(t, os.RemoveAll(w.cache))
	assert.Equal(t, "the file has its key", bytes.Contains(assert.Must(io.ReadAll(file)), []byte("day")), true)
	w.putRows("f/day=2/b.parquet", 2)
	r.expect("main/f/data", 1, 2)
}

func TestADamagedMirrorIsMadeAgain(t *testing.T) {
	w := newWorld(t, rig.LocalShelf)
	table := w.delta("t")
	table.Append(1)
	first := w.open(table.URL())
	first.expect("main/t/data", 1)
	first.roots.Close()
	path := w.mirrors()[0]
	whole := assert.Must(os.ReadFile(path))

	for at := 0; at < len(whole); at += 41 {
		flipped := bytes.Clone(whole)
		flipped[at] ^= 0x10
		for _, damaged := range [][]byte{flipped, whole[:at]} {
			assert.NoError(t, os.WriteFile(path, damaged, 0o600))
			r := w.open(table.URL())
			r.expect("main/t/data", 1)
			r.roots.Close()
		}
	}
}

func TestProcessesThatShareACacheMakeOneMirror(t *testing.T) {
	w := newWorld(t, rig.BucketShelf)
	table := w.delta("t")
	table.Append(1)
	w.shelf.Bucket.Delay(20 * time.Millisecond)

	var all sync.WaitGroup
	for range 4 {
		r := w.open(table.URL())
		all.Go(func() { assert.NoError(t, r.roots.Prepare(t.Context())) })
	}
	all.Wait()

	reads := slices.DeleteFunc(w.shelf.Bucket.Take(), func(r rig.StoreRequest) bool { return !strings.HasSuffix(r.Key, ".parquet") || r.Bytes == 1 })
	assert.Equal(t, "requests for the footer", len(reads), 1)
	assert.Equal(t, "mirrors", len(w.mirrors()), 1)
}

func TestACacheThatIsTooSmallSaysSoAndNoneAtAllWorks(t *testing.T) {
	w := newWorld(t, rig.LocalShelf)
	table := w.delta("t")
	table.Append(1)

	tiny := w.open(table.URL(), func(o *snapshots.Options) { o.CacheSize = 8 << 10 })
	tiny.fails("main/t/data", blockcache.ErrNoRoom, "raise ‹cache_size›")

	w.open(table.URL(), func(o *snapshots.Options) { o.CacheSize = 0 }).expect("main/t/data", 1)
	assert.Equal(t, "mirrors", len(w.mirrors()), 0)
}

func TestAReaderOutwaitsItsTimeoutWhileTheStatusShowsProgress(t *testing.T) {
	const timeout = 300 * time.Millisecond
	w := newWorld(t, rig.BucketShelf)
	table := w.delta("t")
	table.Append(1)
	r := w.open(table.URL(), func(o *snapshots.Options) { o.Timeout = timeout })

	release := make(chan struct{})
	w.shelf.Bucket.Intercept(func(_ http.ResponseWriter, request *http.Request) bool {
		if strings.HasSuffix(request.URL.Path, ".parquet") {
			<-release
		}
		return false
	})
	var reading sync.WaitGroup
	reading.Go(func() { r.expect("main/t/data", 1) })

	rig.Eventually(t, "the step shows", func() bool {
		progress := r.status().Progress
		return len(progress) == 1 && progress[0].Table == "main.t" && progress[0].Step == "finding files" && progress[0].Total == 1
	})
	time.Sleep(2 * timeout)
	close(release)
	reading.Wait()
	assert.Equal(t, "steps afterwards", len(r.status().Progress), 0)
}

func TestAMirrorOfATableThatWasCopiedOverItselfIsMadeAgain(t *testing.T) {
	w := newWorld(t, rig.LocalShelf)
	table := w.delta("t")
	table.Append(1)
	assert.NoError(t, w.open(table.URL()).roots.Prepare(t.Context()))

	later := time.Now().Add(time.Hour)
	assert.NoError(t, os.Chtimes(assert.Must(filepath.Glob(table.URL() + "/*.parquet"))[0], later, later))
	w.open(table.URL()).expect("main/t/data", 1)
}

func TestAMirrorThatEarlierProcessesHaveOutgrownGivesWay(t *testing.T) {
	w := newWorld(t, rig.LocalShelf)
	table := w.delta("t")
	table.Append(1)
	first := w.open(table.URL())
	first.expect("main/t/data", 1)
	first.roots.Close()

	file := assert.Must(onefile.Open(w.mirrors()[0], false, func(_ int64, write func() error) error { return write() }))
	defer file.Close()
	history := bytes.NewReader(make([]byte, 64<<20))
	assert.NoError(t, file.Put(t.Context(), "history", io.NewSectionReader(history, 0, history.Size()), false))

	table.Append(2)
	w.open(table.URL()).expect("main/t/data", 1, 2)
	assert.Equal(t, "mirrors", len(w.mirrors()), 2)
}

func TestAMirrorThatHasFilledTheCacheGivesWay(t *testing.T) {
	w := newWorld(t, rig.LocalShelf)
	table := w.delta("t")
	r := w.open(table.URL(), func(o *snapshots.Options) { o.CacheSize = 64 << 10 })
	for n := range 40 {
		table.Overwrite(n)
		assert.Equal(t, "files", len(r.list("main/t/data")), 1)
	}

	r.expect("main/t/data", 39)
	assert.Equal(t, "the first mirror", assert.Must(filepath.Glob(w.cache+"/mirrors/*/1-*")), nil)
}

func TestAMirrorThatLacksWhatItsNameSaysIsMadeAgain(t *testing.T) {
	w := newWorld(t, rig.LocalShelf)
	table := w.delta("t")
	table.Append(1)
	table.Append(2)
	first := w.open(table.URL())
	first.expect("main/t/@version/2/data", 1, 2)
	first.expect("main/t/@version/1/data", 1)
	first.roots.Close()

	mirrors := w.mirrors()
	assert.NoError(t, os.Rename(mirrors[1], mirrors[0]))
	w.open(table.URL()).expect("main/t/@version/1/data", 1)
}

func TestACrawlOfMoreTablesThanTheCacheHoldsReadsThemAll(t *testing.T) {
	const tables = 8
	w := newWorld(t, rig.LocalShelf)
	for n := range tables {
		w.delta(fmt.Sprint("wh/t", n)).Append(n)
	}

	r := w.open(w.shelf.URL("wh"), func(o *snapshots.Options) { o.CacheSize = 64 << 10 })
	for n := range tables {
		r.expect(fmt.Sprintf("main/t%d/data", n), n)
	}
	assert.Equal(t, "some mirrors were evicted", len(w.mirrors()) < tables, true)
}

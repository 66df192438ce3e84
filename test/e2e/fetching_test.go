package e2e

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/rlfs/rlfs/test/rig"
)

const (
	eventFiles  = 200
	columnBytes = 48_000
)

// eventsLake is a table t of small files in a bucket. Each has seven columns of 48 KB of noise, and its number.
type eventsLake struct {
	*rig.Machine
	duck   *rig.Duck
	bucket *rig.Bucket
	shelf  *rig.Shelf
	root   string
	// local is SQL for the same files on the local disk.
	local string
}

func newEventsLake(t *testing.T) *eventsLake {
	l := &eventsLake{Machine: machine(t), duck: rig.NewDuck(t), shelf: rig.BucketShelf(t)}
	l.bucket = l.shelf.Bucket
	l.duck.Exec("SET GLOBAL threads = 2") // each thread of a peek reads a file
	l.root = l.bucket.URL("lake")
	l.local = rig.Parquet(l.Path("in/*.parquet"))
	for i := range eventFiles {
		l.duck.Save(l.Path(fmt.Sprintf("in/%03d.parquet", i)), fmt.Sprintf(`SELECT hash(n) AS a, hash(n * 3) AS b, %d AS file, hash(n * 5) AS c,
			hash(n * 7) AS d, hash(n * 11) AS e, hash(n * 13) AS f, hash(n * 17) AS g FROM range(%[1]d * 6000, %[1]d * 6000 + 6000) AS numbers(n)`, i))
	}
	l.Run("init", l.root)
	return l
}

func (l *eventsLake) appendAll() { l.Run("append", l.root, "t", "in", "--create") }

func (l *eventsLake) adoptAll() {
	for _, path := range must(filepath.Glob(l.Path("in/*"))) {
		l.shelf.Put("plain/"+filepath.Base(path), must(os.ReadFile(path)))
	}
	l.Run("append", l.root, "t", l.bucket.URL("plain"), "--create", "--in-place")
}

func (l *eventsLake) coldMount() *rig.Mount {
	mount := l.Mount(l.root, "--cache-dir", rig.TempDir(l.T), "--allow-data", l.bucket.URL("plain"))
	l.bucket.Take()
	return mount
}

// cost runs queries in a cold mount, checks their answers, and counts the requests for data. Each has %s for the table.
func (l *eventsLake) cost(t *testing.T, queries ...string) (requests int, megabytes float64) {
	t.Helper()
	mount := l.coldMount()
	for _, query := range queries {
		equal(t, query, l.duck.Text(query, mount.Parquet("main/t/data")), l.duck.Text(query, l.local))
	}
	mount.Stop()

	requests, bytes := rig.Count(l.bucket.Take(), "^GET (lake/data|plain)/")
	return requests, float64(bytes) / 1e6
}

func within[V int | float64](t *testing.T, what string, got, most V) {
	t.Helper()
	t.Logf("%s: %v", what, got)
	if got <= 0 || got > most {
		t.Errorf("%s: %v, where at most %v are due", what, got, most)
	}
}

const (
	// footersMB is the last 16 KiB of each file, which DuckDB reads, with the rest of their first page.
	footersMB = eventFiles * 5 * 4096 / 1e6
	// columnMB is one column with a page at each end, and the footers. The table has 67 MB.
	columnMB = eventFiles*(columnBytes+2*4096)/1e6 + footersMB
	// guessMB is what a program may cost in wrong guesses on a link as fast as loopback.
	guessMB = 4
	oneSum  = "SELECT sum(b) FROM %s"
)

func TestAQueryFetchesLittleMoreThanItsColumns(t *testing.T) {
	for _, way := range []string{"appended", "adopted"} {
		t.Run(way, func(t *testing.T) {
			l := newEventsLake(t)
			if way == "adopted" {
				l.adoptAll()
			} else {
				l.appendAll()
			}

			requests, megabytes := l.cost(t, "SELECT count(*) FROM %s")
			within(t, "requests for the footers", requests, eventFiles/4)
			within(t, "MB for the footers", megabytes, footersMB+0.5)

			_, megabytes = l.cost(t, oneSum)
			within(t, "MB for one column", megabytes, columnMB+guessMB)

			// With its own reading ahead, DuckDB's peek reads as many files as it has time for, and so has no bound.
			l.duck.Exec("SET GLOBAL read_ahead_depth = 0")
			_, megabytes = l.cost(t, "SELECT count(*) FROM (FROM %s WHERE a + 0::HUGEINT + b + c + d + e + f + g > 0 LIMIT 5)", oneSum)
			within(t, "MB for a peek and then one column", megabytes, columnMB+2*guessMB)
		})
	}
}

func TestCompactBringsLooseFilesIntoAPackByColumn(t *testing.T) {
	l := newEventsLake(t)
	l.Run("create", l.root, "t", "a UBIGINT, b UBIGINT, file INT, c UBIGINT, d UBIGINT, e UBIGINT, f UBIGINT, g UBIGINT", "--partition-by", "file")
	w := l.StartWriter(l.root)
	for _, path := range must(filepath.Glob(l.Path("in/*"))) {
		w.Apply(appendFile("t", path))
	}
	before, _ := l.cost(t, "SELECT count(*) FROM %s")

	matches(t, "compacting", l.Run("compact", l.root, "--json"), `"committed":true`)
	matches(t, "compacting again", l.Run("compact", l.root, "--json"), `"committed":false`)

	after, _ := l.cost(t, "SELECT count(*) FROM %s")
	within(t, "requests for the footers", after, before/4)
	_, megabytes := l.cost(t, oneSum)
	within(t, "MB for one column", megabytes, columnMB+guessMB)
	l.Run("verify", l.root, "--data")
}

// The mount fails some of the kernel's reads on purpose, and fills its cache unasked. No program may notice either.
func TestEveryWayOfReadingAColdFileGetsItsBytes(t *testing.T) {
	l := newEventsLake(t)
	l.appendAll()

	for name, read := range map[string]func(file *os.File, offset, length int) []byte{
		"pread": func(file *os.File, offset, length int) []byte {
			return must(io.ReadAll(io.NewSectionReader(file, int64(offset), int64(length))))
		},
		"O_DIRECT": func(file *os.File, offset, length int) []byte {
			direct := must(os.OpenFile(file.Name(), os.O_RDONLY|syscall.O_DIRECT, 0))
			defer direct.Close()
			data := make([]byte, length)
			return data[:must(direct.ReadAt(data, int64(offset)))]
		},
		"mmap": func(file *os.File, offset, length int) []byte {
			// A fault in this process could hold up Go's collector, and with it the bucket that the fault waits for.
			const script = "import mmap, sys; f, at, n = open(sys.argv[1]), *map(int, sys.argv[2:]); " +
				"sys.stdout.buffer.write(mmap.mmap(f.fileno(), 0, prot=mmap.PROT_READ)[at:at + n])"
			return must(l.Command(rig.Tool(t, "python"), "-IS", "-c", script, file.Name(), fmt.Sprint(offset), fmt.Sprint(length)).Output())
		},
		"sendfile": func(file *os.File, offset, length int) []byte {
			out := must(os.Create(l.Path("sent")))
			defer out.Close()
			must(syscall.Sendfile(int(out.Fd()), int(file.Fd()), new(int64(offset)), length))
			return []byte(readText(out.Name()))
		},
	} {
		mount := l.coldMount()
		random := rand.New(rand.NewPCG(1, 2))
		for i, served := range mount.List("main/t/data")[:20] {
			want := must(os.ReadFile(l.Path(fmt.Sprintf("in/%03d.parquet", i))))
			file := must(os.Open(mount.Path("main/t/data", served)))
			for _, offset := range []int{len(want) - 8, columnBytes, random.IntN(len(want)), random.IntN(len(want)), 0} {
				length := min(1+random.IntN(100_000), len(want)-offset)
				if !bytes.Equal(read(file, offset, length), want[offset:][:length]) {
					t.Fatalf("%s: file %d has other bytes at %d", name, i, offset)
				}
			}
			file.Close()
		}
		equal(t, name+": the last error", mount.Status().LastError.Message, "")
		mount.Stop()
	}
}

func TestTheStatusAndTheMetricsSayWhatATableHasCost(t *testing.T) {
	l := newEventsLake(t)
	l.appendAll()
	address := rig.FreeAddress(t)
	mount := l.Mount(l.root, "--metrics", address)
	l.bucket.Take()
	l.duck.Text(oneSum, mount.Parquet("main/t/data"))

	var root rig.RootStatus
	var sent int64
	rig.Eventually(t, "the status had all that the bucket had sent", func() bool {
		root = mount.Status().Roots["lake"]
		_, more := rig.Count(l.bucket.Take(), "^GET lake/data/")
		sent += more
		return root.Tables["main.t"].Fetched == sent
	})

	traffic := root.Tables["main.t"]
	if traffic.Read < eventFiles*columnBytes || traffic.Wasted < 0 || traffic.Wasted > traffic.Fetched-eventFiles*columnBytes {
		t.Errorf("the table's traffic is %+v", traffic)
	}
	if root.Link.Latency <= 0 || root.Link.Bandwidth <= 0 {
		t.Errorf("the link is %+v", root.Link)
	}

	metrics := get(address, "/metrics")
	for _, name := range strings.Fields("table_fetched_bytes_total table_read_bytes_total table_wasted_bytes") {
		matches(t, "the metrics", metrics, `rlfs_`+name+`\{root="lake",table="main.t"\} \d`)
	}
	matches(t, "the metrics", metrics, `(?s)rlfs_store_bandwidth_bytes_per_second\{.*rlfs_store_latency_seconds\{`)
}

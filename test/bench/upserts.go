package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/rlfs/rlfs/test/rig"
)

const (
	upsertedRows = 5_000_000
	upsertCount  = 200
	keysAnUpsert = 100

	ordersSQL = `SELECT id, TIMESTAMP '2026-01-01' + to_seconds(id * 6) AS placed, hash(id, 'c') %% 200000 AS customer,
		'item ' || hash(id, 'i') %% 5000 AS item, %s AS status, (%s %% 50000 / 100)::DECIMAL(8,2) AS amount FROM (%s)`
	ordersScanSQL = `SELECT status, count(*), sum(amount), max(placed), max(customer), max(item) FROM orders GROUP BY ALL ORDER BY ALL;`
)

// upserted is what a series of upserts has cost.
type upserted struct {
	count                 int
	firstBytes, lastBytes int64
	took                  time.Duration
}

func (u upserted) bytesEach() float64 { return float64(u.lastBytes-u.firstBytes) / float64(u.count) }

func (u upserted) secondsEach() float64 { return u.took.Seconds() / float64(u.count) }

func (u upserted) print(name string) {
	fmt.Printf("  %-10s %9s at first; each of %d adds %9s and takes %.2f s\n",
		name, humanize.IBytes(uint64(u.firstBytes)), u.count, humanize.IBytes(uint64(u.bytesEach())), u.secondsEach())
}

// upserts changes the status and the amount of scattered rows, again and again, beside delta-rs's merge.
func upserts(b *bench) {
	first, changes := b.saveOrders()
	ours := b.upsertAll(first, changes)
	theirs := b.mergeAll(first, changes[:min(*merges, upsertCount)])

	fmt.Printf("upserts of %d keys into %d rows\n", keysAnUpsert, upsertedRows)
	ours.print("rlfs")
	theirs.print("delta-rs")
	atMost("the bytes stored, over delta-rs's", ours.bytesEach()/theirs.bytesEach(), 1)

	mount := b.Mount("lake")
	newScan := func() *work { return &work{tables: map[string]string{"orders": "orders"}, sql: ordersScanSQL} }
	scanOf := func(name, pattern string, w *work) contender {
		return contender{name, func() time.Duration { return b.query(w, pattern, "") }}
	}
	atTheEnd, afterMerges := newScan(), newScan()
	b.query(afterMerges, mount.Path("@snapshot", 1+theirs.count, "main/%s/data"), "") // the answer that delta-rs's files must give
	coldScan := func() time.Duration {
		cold, stop := b.coldMount("lake")
		defer stop()
		return b.query(atTheEnd, cold.Path("main/%s/data"), "")
	}

	b.compare("a scan", *rounds,
		scanOf("rlfs before, warm", mount.Path("@snapshot/1/main/%s/data"), newScan()),
		b.through("rlfs after, warm", mount, atTheEnd),
		contender{"rlfs after, cold", coldScan},
		scanOf("delta-rs's files after", b.Path("live/%s"), afterMerges))
}

func (b *bench) saveOrders() (first string, changes []string) {
	duck := rig.NewDuck(b.T)
	everyID := fmt.Sprintf("SELECT range AS id FROM range(%d)", upsertedRows)
	status := "['new', 'paid', 'sent'][1 + (hash(id, 's') % 3)::INT]"
	first = duck.Save(b.Path("first.parquet"), fmt.Sprintf(ordersSQL, status, "hash(id, 'a')", everyID))

	for i := range upsertCount {
		someIDs := fmt.Sprintf("SELECT DISTINCT (hash(range * 1000 + %d) %% %d)::BIGINT AS id FROM range(%d)", i, upsertedRows, keysAnUpsert)
		rows := fmt.Sprintf(ordersSQL, "'returned'", fmt.Sprintf("hash(id, %d)", i), someIDs)
		changes = append(changes, duck.Save(b.Path(fmt.Sprint("change", i, ".parquet")), rows))
	}
	return first, changes
}

func (b *bench) upsertAll(first string, changes []string) (cost upserted) {
	b.Run("init", "lake")
	b.Run("append", "lake", "orders", first, "--create")
	cost.count = len(changes)
	cost.firstBytes = b.bytesUnder("lake")

	w := b.StartWriter("lake")
	defer w.Stop()
	cost.took = timed(func() {
		for _, change := range changes {
			b.Run("upsert", "lake", "orders", change, "--key", "id")
		}
	})
	cost.lastBytes = b.bytesUnder("lake")
	return cost
}

// mergeAll leaves links to the table's live files in live/orders.
func (b *bench) mergeAll(first string, changes []string) upserted {
	script := filepath.Join(rig.Checkout(), "test/bench/python/merge.py")
	args := append([]string{"-P", script, b.Path("delta"), first}, changes...)
	lines := strings.Split(b.Exec(rig.Tool(b.T, deltaLake.python), args...), "\n")

	rig.Check(b.T, os.MkdirAll(b.Path("live/orders"), 0o755))
	for _, file := range lines[2:] {
		rig.Check(b.T, os.Symlink(file, b.Path("live/orders", filepath.Base(file))))
	}
	return upserted{
		count:      len(changes),
		firstBytes: must(strconv.ParseInt(lines[0], 10, 64)),
		lastBytes:  b.bytesUnder("delta"),
		took:       must(time.ParseDuration(lines[1] + "s")),
	}
}

func (b *bench) bytesUnder(dir string) (total int64) {
	rig.Check(b.T, filepath.WalkDir(b.Path(dir), func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			total += must(entry.Info()).Size()
		}
		return err
	}))
	return total
}

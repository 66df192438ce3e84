package e2e

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/rlfs/rlfs/blockcache"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/test/rig"
)

func TestAdoptingReadsFootersAndChangesNothing(t *testing.T) {
	m := machine(t)
	bucket := rig.FakeS3(t)
	duck := rig.NewDuck(t)
	root := bucket.URL("lake")
	prefix := bucket.URL("theirs")
	theirs := must(store.Open(t.Context(), must(store.Parse(prefix+"&anonymous=true"))))
	defer theirs.Close()

	put := func(day int) {
		data := must(os.ReadFile(randomFile(m, fmt.Sprint(day, ".parquet"), 2)))
		rig.Check(t, theirs.PutBytes(t.Context(), fmt.Sprintf("day=2026-01-0%d/part.parquet", day), data))
	}
	put(1)
	put(2)

	m.Run("init", root)
	bucket.Take()
	m.Run("append", root, "t", prefix, "--in-place", "--create", "--partition-by", "day")
	_, read := rig.Count(bucket.Take(), "^GET theirs/")
	if read > 4*2*blockcache.BlockSize {
		t.Errorf("it read %d bytes of two files", read)
	}

	put(3)
	matches(t, "a second run", m.Try("append", root, "t", prefix, "--in-place").Stderr, "skipped 2 files")

	closed := m.Mount(root)
	failsWith(t, "a read without --allow-data", errorOf(os.ReadFile(firstFile(closed, "main/t/data"))), syscall.EIO)
	matches(t, "its cause", closed.Status().LastError.Message, "--allow-data")
	duck.Same(m.Mount(root, "--allow-data", prefix).Parquet("main/t/data"),
		"(SELECT id, ('2026-01-0' || filename[-9])::DATE AS day FROM "+rig.Parquet(m.Path("?.parquet"))+")")

	changed := strings.Replace(readText(m.Path("1.parquet")), "DuckDB", "Goose!", 1)
	rig.Check(t, theirs.PutBytes(t.Context(), "day=2026-01-01/part.parquet", []byte(changed)))
	m.Refused(1, "has changed", "sql", root, "SELECT max(id) FROM t", "--allow-data", prefix, "--cache-size", "0")
	m.Refused(1, "has changed", "append", root, "t", prefix, "--in-place")

	bucket.Take()
	m.Run("drop", root, "t")
	m.Run("expire", root, "--keep-last", "1")
	m.Run("gc", root, "--grace", "0")
	equal(t, "changes to their objects", count(bucket.Take(), "^(PUT|POST|DELETE) theirs"), 0)
}

func TestAdoptingResumesAfterAKill(t *testing.T) {
	m := machine(t)
	linkMany(t, rig.NewDuck(t).Save(m.Path("a.parquet"), "SELECT 1 AS id"), m.Path("theirs"), 20_001)
	m.Run("init", "lake")
	mount := m.Mount("lake")
	adopt := []string{"append", "lake", "t", "theirs", "--in-place", "--create"}

	first := m.Start(adopt...)
	first.Await("it had committed a batch", func() bool { return len(mount.List("main")) > 0 })
	first.Kill()

	m.Run(adopt...)
	matches(t, "the table", mount.Read("main/t/table.json"), `"rows": 20001,`)
}

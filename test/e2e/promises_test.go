package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/test/rig"
)

// These follow "What a reader can rely on" in docs/tree.md, sentence by sentence.

func TestPromiseASnapshotNeverChanges(t *testing.T) {
	m := machine(t)
	w := newLake(m, "lake", "id INT, note VARCHAR")
	w.Apply(rig.AppendText("t", "id,note\n1,a\n2,b\n"))
	mount := m.Mount("lake")

	before := contents(t, mount.Path("@snapshot", 2))
	files := map[string]string{}
	for _, mutation := range []string{
		appendID(3),
		deleteWhere("t", "id = 1"),
		alterT(`"drop_column": {"name": "note"}`),
		`{"compact": {}}`,
		`{"restore": {"table": "t", "to": 2}}`,
		deleteWhere("t", "true"),
		alterT(`"drop_column": {"name": "note"}`),
	} {
		snapshot := w.Apply(mutation)
		for name, content := range contents(t, mount.Path("@snapshot", snapshot, "main/t/data")) {
			if earlier, seen := files[name]; seen && earlier != content {
				t.Errorf("after %s, %s has other bytes", mutation, name)
			}
			files[name] = content
		}
	}

	w.Apply(`{"rename": {"table": "t", "new_name": "u"}}`, `{"tag": {"name": "old", "snapshot": 2}}`, `{"expire": {"keep_last": 1}}`)
	m.Run("gc", "lake", "--grace", "0")
	mount.Stop()
	mount = m.MountAt(mount.Dir, "lake", "--cache-size", "0")
	after := contents(t, mount.Path("@snapshot", 2))
	if !maps.Equal(before, after) || len(after) < 9 {
		t.Errorf("snapshot 2 was\n%q\nand is\n%q", before, after)
	}
}

func TestPromiseAListingIsOfOneSnapshot(t *testing.T) {
	m := machine(t)
	w := newLake(m, "lake", "id INT")

	const files = 120 // more than one reply to the kernel holds
	data := must(os.ReadFile(rig.NewDuck(t).Save(m.Path("a.parquet"), "SELECT 1 AS id")))
	replace := &api.Append{Table: "t", Replace: true, Files: slices.Repeat([]*api.File{{Source: &api.File_Data{Data: data}}}, files)}
	commit := func() int64 { return must(w.Commit(t.Context(), appendRequest(replace))).Snapshot }

	commit()
	mount := m.Mount("lake")
	first := mount.List("main/t/data")

	// A listing is kept as text with its error, so that one that failed is of no snapshot.
	var listings sync.Map
	var listers sync.WaitGroup
	var done atomic.Bool
	for range 3 {
		listers.Go(func() {
			for !done.Load() {
				names, err := filepath.Glob(mount.Path("main/t/data/*"))
				listings.Store(strings.ReplaceAll(fmt.Sprint(names, err), mount.Path("main/t/data")+"/", ""), true)
				time.Sleep(time.Millisecond)
			}
		})
	}

	slow := must(os.Open(mount.Path("main/t/data")))
	defer slow.Close()
	begun := must(slow.Readdirnames(1))

	snapshots := map[string]bool{fmt.Sprint(first, nil): true}
	for len(snapshots) < 12 {
		snapshot := commit()
		snapshots[fmt.Sprint(mount.List("@snapshot", snapshot, "main/t/data"), nil)] = true
	}
	done.Store(true)
	listers.Wait()
	rest := must(slow.Readdirnames(0))
	listings.Store(fmt.Sprint(append(begun, rest...), nil), true)

	for listing := range listings.Range {
		if !snapshots[listing.(string)] {
			t.Errorf("no snapshot has the listing %.300s", listing)
		}
	}

	equal(t, "a replaced file, in a new mount", m.Mount("lake").Read("main/t/data", first[0]), string(data))
	must(slow.Seek(0, io.SeekStart))
	equal(t, "a rewound listing", fmt.Sprint(must(slow.Readdirnames(0))), fmt.Sprint(mount.List("main/t/data")))
}

func TestPromiseSyncThenAnswer(t *testing.T) {
	onEachStore(t, func(t *testing.T, m *rig.Machine, root string) {
		w := m.StartWriter(root)
		fresh := m.Mount(root, "--max-staleness", "0")
		stale := m.Mount(root, "--max-staleness", "1h")
		w.Apply(`{"create": {"table": "t", "columns": "id INT"}}`)

		for i := 1; i <= 60; i++ { // which takes the log past a manifest
			name := fmt.Sprint("u", i)
			failsWith(t, "a table that is yet to be", errorOf(os.Stat(fresh.Path("main", name))), syscall.ENOENT)
			n := w.Apply(appendID(i), fmt.Sprintf(`{"create": {"table": %q, "columns": "id INT"}}`, name))

			switch i % 3 { // each must sync by itself
			case 0:
				equal(t, "files listed", len(fresh.List("main/t/data")), i)
			case 1:
				equal(t, "lines of files.txt", strings.Count(fresh.Read("main/t/files.txt"), "\n"), i)
			case 2:
				rig.Check(t, errorOf(os.Stat(fresh.Path("main", name))))
			}

			if i%2 == 0 {
				equal(t, "@head", must(os.Readlink(stale.Path("@head"))), fmt.Sprint("@snapshot/", n))
			}
			equal(t, "files of a snapshot that was just returned", len(stale.List("@snapshot", n, "main/t/data")), i)
		}
	})
}

func TestPromiseTheHeadNeverMovesBack(t *testing.T) {
	m := machine(t)
	m.Run("init", "lake")
	m.Exec("cp", "-a", "lake", "backup")
	m.Run("create", "lake", "t", "id INT")
	mount := m.Mount("lake")

	m.Exec("sh", "-c", "rm -r lake && mv backup lake")
	for _, table := range []string{"u", "v", "w"} { // behind the mount, level with it, and ahead
		failsWith(t, "@head of a restored root", errorOf(os.Readlink(mount.Path("@head"))), syscall.EIO)
		m.Run("create", "lake", table, "id INT")
	}
	matches(t, "the last error", mount.Status().LastError.Message, "restored from a backup")
}

func TestPromiseACrawlReadsNoTableData(t *testing.T) {
	m := machine(t)
	bucket := rig.FakeS3(t)
	w := newLake(m, bucket.URL("lake"), "id INT, note VARCHAR")
	w.Apply(appendID(1), appendID(2))
	last := w.Apply(alterT(`"rename_column": {"name": "note", "new_name": "text"}`))

	reader := bucket.Another()
	mount := m.Mount(reader.URL("lake"))
	sizes := m.Exec("find", mount.Dir, mount.Path("main/t/@prune/id/2"), "-type", "f", "-not", "-name", "@status.json", "-printf", "%s %p\n")
	m.Exec("sh", "-c", `ls -lR "$0" && du -s "$0" && df "$0"`, mount.Dir)
	equal(t, "reads of data", count(reader.Take(), "^GET lake/data/"), 0)

	for line := range strings.SplitSeq(sizes, "\n") {
		size, path, _ := strings.Cut(line, " ")
		equal(t, "the size of "+path, size, fmt.Sprint(len(must(os.ReadFile(path)))))
	}

	var info struct{ Time time.Time }
	rig.Check(t, json.Unmarshal([]byte(mount.Read("@snapshot", last, "@info.json")), &info))
	for _, path := range []string{"main/t/data/" + mount.List("main/t/data")[0], "main/t/table.json", "main/t", "@head/main"} {
		equal(t, "the mtime of "+path, must(os.Stat(mount.Path(path))).ModTime().UTC(), info.Time.UTC())
	}
}

func TestPromiseAMountOnlyReads(t *testing.T) {
	m := machine(t)
	bucket := rig.FakeS3(t)
	w := newLake(m, bucket.URL("lake"), "id INT")
	w.Apply(appendID(1))
	reader := bucket.Another()
	reader.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if r.Method == http.MethodGet {
			return false
		}
		return rig.Refuse(w, 403, "AccessDenied")
	})

	w.Signal(syscall.SIGSTOP)
	mount := m.Mount(reader.URL("lake"), "--cache-dir", "cache")
	duck := rig.NewDuck(t)
	equal(t, "rows, with the writer stopped", duck.Text("FROM %s", mount.Parquet("main/t/data")), "1")
	w.Signal(syscall.SIGCONT)

	rig.Check(t, os.RemoveAll(m.Path("cache")))
	snapshot := w.Apply(appendID(2))
	equal(t, "rows, with the cache deleted", duck.Text("SELECT sum(id) FROM %s", mount.Parquet("@snapshot", snapshot, "main/t/data")), "3")

	file := firstFile(mount, "main/t/data")
	dir := mount.Path("main/t")
	for what, err := range map[string]error{
		"write":    errorOf(os.OpenFile(file, os.O_WRONLY, 0)),
		"create":   os.WriteFile(dir+"/new", nil, 0o600),
		"truncate": os.Truncate(file, 0),
		"unlink":   syscall.Unlink(file),
		"rmdir":    syscall.Rmdir(dir),
		"mkdir":    os.Mkdir(dir+"/new", 0o700),
		"rename":   os.Rename(file, dir+"/new"),
		"chmod":    os.Chmod(file, 0o777),
		"touch":    os.Chtimes(file, time.Now(), time.Now()),
		"link":     os.Symlink("a", dir+"/new"),
		"setxattr": syscall.Setxattr(file, "user.a", []byte("a"), 0),
	} {
		failsWith(t, what, err, syscall.EROFS)
	}
	equal(t, "requests that change the store", count(reader.Take(), "^(PUT|POST|DELETE)"), 0)
	m.Refused(1, "denied.*credentials", "create", reader.URL("lake"), "u", "id INT", "--takeover")
}

func TestPromiseAnOutageIsAnError(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]func(http.ResponseWriter, *http.Request) bool{
		"unavailable":         refusing(503, "SlowDown"),
		"expired credentials": refusing(400, "ExpiredToken"),
		"no bucket":           refusing(404, "NoSuchBucket"),
		"silent":              hold,
	} {
		t.Run(name, func(t *testing.T) {
			m := machine(t)
			bucket := rig.FakeS3(t)
			w := newLake(m, bucket.URL("lake"), "id INT")
			w.Apply(appendID(1))
			w.Apply(appendID(2))
			reader := bucket.Another()
			mount := m.Mount(reader.URL("lake"), "--timeout", "2s", "--max-staleness", "0")
			cached := contents(t, mount.Path("@snapshot/2"))
			uncached := mount.List("main/t/data")[1]

			reader.Intercept(fault)
			w.Apply(appendID(3))
			equal(t, "a cached snapshot is unchanged", maps.Equal(contents(t, mount.Path("@snapshot/2")), cached), true)

			var asking sync.WaitGroup
			for _, path := range []string{"main/t/data", "main/t/table.json", "main/new", "@head", "@snapshot/4", "@tag/a", "@snapshot/3/main/t/data/" + uncached} {
				asking.Go(func() { failsWith(t, path, errorOf(os.ReadFile(mount.Path(path))), syscall.EIO) })
			}
			asking.Wait()

			mount.Await("its status had the cause", func() bool { return strings.Contains(mount.Status().Roots["lake"].Error, "s3://bucket/lake") })
			text := mount.Read("@status.json") + mount.Stderr()
			if strings.Contains(text, rig.SecretKey) || strings.Contains(text, rig.AccessKey) {
				t.Errorf("credentials are in %s", text)
			}

			reader.Intercept(nil)
			duck := rig.NewDuck(t)
			rig.Eventually(t, "it read again", func() bool {
				sum, _ := duck.Try("SELECT sum(id) FROM " + mount.Parquet("main/t/data"))
				return sum == "6"
			})
		})
	}
}

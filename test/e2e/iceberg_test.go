package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/test/rig"
)

// icebergWriter is pyiceberg, which changes one table a step at a time.
type icebergWriter struct {
	*rig.Process
	t     *testing.T
	input io.Writer
	// states has the table after each step so far.
	states []icebergState
}

// icebergState has the table's rows as pyiceberg reads them, as SQL, and the id of its snapshot.
type icebergState struct{ rows, snapshot string }

func startIcebergWriter(t *testing.T, m *rig.Machine, properties map[string]string) *icebergWriter {
	properties["type"] = "sql"
	properties["uri"] = "sqlite:///catalog.db"
	command := m.Command(rig.Tool(t, "pyiceberg-python"), pythonScript("iceberg_writer.py"), string(must(json.Marshal(properties))))
	input := must(command.StdinPipe())
	return &icebergWriter{Process: rig.Start(t, command), t: t, input: input}
}

func (w *icebergWriter) begin(step string) { must(fmt.Fprintln(w.input, step)) }

func (w *icebergWriter) hasFinished() bool { return strings.Count(w.Stdout(), "\n") > len(w.states) }

func (w *icebergWriter) finish() icebergState {
	w.Await("pyiceberg had made its step", w.hasFinished)
	path, snapshot, _ := strings.Cut(strings.Split(w.Stdout(), "\n")[len(w.states)], " ")
	w.states = append(w.states, icebergState{rows: rig.Parquet(path), snapshot: snapshot})
	return w.states[len(w.states)-1]
}

func (w *icebergWriter) do(step string) icebergState {
	w.begin(step)
	return w.finish()
}

// followedIceberg is a mount of the table that a writer changes.
type followedIceberg struct {
	*icebergWriter
	duck  *rig.Duck
	mount *rig.Mount
}

// step changes the table, and waits for the mount to show that.
func (f followedIceberg) step(name string) icebergState {
	f.t.Helper()
	state := f.do(name)
	f.await(name, state)
	return state
}

func (f followedIceberg) await(after string, state icebergState) {
	f.t.Helper()
	live := f.mount.Parquet("main/events/data")
	want := f.duck.Text("FROM %s ORDER BY id", state.rows)
	f.mount.Await("it showed the table after "+after, func() bool {
		got, err := f.duck.Try("FROM " + live + " ORDER BY id")
		return err == nil && got == want
	})
	f.duck.Same(live, state.rows)
}

func (f followedIceberg) version(label string) string {
	return f.mount.Parquet("main/events/@version", label, "data")
}

// replace reads all the while that a step puts another table in this one's place.
func (f followedIceberg) replace(step string) {
	f.t.Helper()
	const ids = "SELECT id FROM %s ORDER BY id"
	old := f.duck.Text(ids, f.states[len(f.states)-1].rows)

	var answers []string
	f.begin(step)
	f.Await("pyiceberg had replaced the table", func() bool {
		answer, err := f.duck.Try(fmt.Sprintf(ids, f.mount.Parquet("main/events/data")))
		if err == nil {
			answers = append(answers, answer)
		}
		return f.hasFinished()
	})
	state := f.finish()
	f.await(step, state)

	for _, answer := range answers {
		isOfOneTable := slices.Contains([]string{old, "", f.duck.Text(ids, state.rows)}, answer)
		equal(f.t, "the answer "+answer+" is of one table", isOfOneTable, true)
	}
}

func TestAnIcebergTableOnADiskIsFollowed(t *testing.T) {
	m := machine(t)
	writer := startIcebergWriter(t, m, map[string]string{"warehouse": "file://" + m.Path("warehouse")})
	empty := writer.do("create")
	f := followedIceberg{icebergWriter: writer, duck: rig.NewDuck(t), mount: m.Mount("warehouse/shop/events")}
	f.await("create", empty)

	first := f.step("append")
	before := f.mount.Status().Head
	tagged := f.step("append")
	changes := fmt.Sprintf("@changes/%.0f..%.0f/main/events", before, f.mount.Status().Head)
	equal(t, "the rows that were inserted", f.duck.Text("SELECT list(id ORDER BY id) FROM %s", f.mount.Parquet(changes, "inserted")), "[5, 6, 7, 8]")

	f.step("tag")
	deleted := f.step("delete")
	f.step("overwrite")
	f.step("evolve")
	evolved := f.step("append")
	f.step("repartition")
	partitions := f.mount.Parquet("main/events/@version", evolved.snapshot, "@partitions/*")
	f.duck.Same("(SELECT * EXCLUDE (kind_key) FROM "+partitions+" WHERE kind_key = kind)", evolved.rows)
	f.step("rollback")
	for _, state := range []icebergState{first, tagged, evolved} {
		f.duck.Same(f.version(state.snapshot), state.rows)
	}

	m.Refused(1, "has no version 1; give --from-snapshot one that rlfs log shows", "import", "late", "warehouse/shop/events", "--from-snapshot", "1")
	m.Run("import", "late", "warehouse/shop/events", "--from-snapshot", deleted.snapshot)
	matches(t, "an import from a snapshot's id", m.Run("log", "late"), `\A[^\n]*@version/`+deleted.snapshot)

	f.step("expire")
	f.duck.Same(f.version("audit"), tagged.rows)
	equal(t, "the versions", fmt.Sprint(f.mount.List("main/events/@version")), fmt.Sprint([]string{tagged.snapshot, "audit", "main"}))
	_, err := os.ReadDir(f.mount.Path("main/events/@version", deleted.snapshot, "data"))
	equal(t, "an expired version is missing", os.IsNotExist(err), true)

	equal(t, "notices of the guess", strings.Count(f.mount.Stderr(), "is a guess"), 1)
	equal(t, "a notice of the transform", strings.Contains(f.mount.Stderr(), "truncate[1]"), true)
	f.replace("purge")
	f.replace("forget")
}

func TestAnIcebergTableInMinIOIsFollowedAndOnlyRead(t *testing.T) {
	m := machine(t)
	bucket := rig.MinIO(t)
	writer := startIcebergWriter(t, m, map[string]string{
		"warehouse":            "s3://" + rig.BucketName,
		"s3.endpoint":          bucket.Another().Endpoint,
		"s3.region":            "us-east-1",
		"s3.access-key-id":     rig.AccessKey,
		"s3.secret-access-key": rig.SecretKey,
	})
	requests := func(pattern string) int {
		all := bucket.Take()
		writes, _ := rig.Count(all, "^(PUT|POST|DELETE) ")
		equal(t, "writes to the source", writes, 0)
		count, _ := rig.Count(all, pattern)
		return count
	}

	writer.do("create")
	first := writer.do("append")
	source := bucket.URL("shop/events")
	f := followedIceberg{icebergWriter: writer, duck: rig.NewDuck(t), mount: m.Mount(source, "--max-staleness", "100ms")}
	f.await("append", first)
	requests("")

	f.step("append")
	equal(t, "a commit costs its metadata, its list and its manifest", requests("^GET .*/metadata/"), 3)
	f.step("tag")
	f.step("overwrite")
	f.step("evolve")
	f.step("rollback")
	f.duck.Same(f.version(first.snapshot), first.rows)
	f.step("expire")
	last := f.step("append") // which changes the rows, so the mirror is known to have it

	f.mount.Stop()
	requests("")
	f.mount = m.Mount(source, "--max-staleness", "100ms")
	f.await("a remount", last)
	equal(t, "a remount reads no manifest", requests(`^GET .*\.avro$`), 0)

	f.replace("purge")
	requests("")
}

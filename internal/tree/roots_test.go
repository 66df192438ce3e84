package tree

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/internal/vfs"
	"github.com/rlfs/rlfs/snapshots"
	"github.com/rlfs/rlfs/test/assert"
	"github.com/rlfs/rlfs/test/rig"
	"github.com/rlfs/rlfs/test/testlake"
)

// twoRoots names the roots a and b. Their tables t have three files and two; their tables clash have other columns.
func twoRoots(t *testing.T) []string {
	const create = `{"create": {"table": "t", "columns": "id INT"}}`
	row := func(id string) string { return rig.AppendText("t", "id\n"+id+"\n") }
	a := newLake(t, create, row("1"), row("2"), row("3"), `{"create": {"table": "clash", "columns": "x INT"}}`)
	b := newLake(t, create, row("4"), row("5"), `{"create": {"table": "clash", "columns": "y DATE"}}`)
	return []string{"a=" + a.Root, "b=" + b.Root}
}

func readUnion(t *testing.T) reader {
	roots := testlake.Open(t, snapshots.Options{Union: true, Logger: quiet}, twoRoots(t)...)
	return newReader(t, roots, Options{})
}

func TestRootsSideBySide(t *testing.T) {
	r := newReader(t, openRoots(t, twoRoots(t)...), Options{})

	assert.Equal(t, "the top", r.list("."), "@README.txt @status.json a b")
	assert.Equal(t, "a root", r.list("b"), "@README.txt @branch @head @snapshot @status.json @tag @time @views.sql main")
	assert.Equal(t, "its rows", r.rows("b/@head/main/t/data"), "4 5")
	assert.Equal(t, "its files.txt", masked(r.text("b/@snapshot/2/main/t/files.txt")), "b/@snapshot/2/main/t/data/FILE\n")
	assert.Equal(t, "the head of the whole", r.fields("@status.json", "head"), "<nil>")
}

func TestARootThatLeavesAndComesBackIsANewInstance(t *testing.T) {
	specs := twoRoots(t)
	roots := openRoots(t, specs...)
	r := newReader(t, roots, Options{})
	before := map[string]*vfs.Dir{}
	for _, name := range []string{"b", "b/@snapshot/2", "b/@changes/2", "b/main/t/@snapshot/2"} {
		before[name] = r.dirAt(name)
	}

	rig.Check(t, roots.Reload(ctx, specs[:1]))
	assert.Equal(t, "the top without it", r.list("."), "@README.txt @status.json a")
	rig.Check(t, roots.Reload(ctx, specs))

	assert.Equal(t, "opening the old node", assert.ErrOf(before["b"].Open(ctx)), errNoEntry)
	for name, old := range before {
		version := r.dirAt(name).Version
		assert.Equal(t, name+": the content", version.Content, old.Version.Content)
		assert.Equal(t, name+": the instance is the same", version.Instance == old.Version.Instance, false)
	}
}

func (r reader) dirAt(name string) *vfs.Dir {
	return assert.Must(r.tree.Nodes.Resolve(ctx, name)).Node.(*vfs.Dir)
}

func TestAUnion(t *testing.T) {
	r := readUnion(t)

	assert.Equal(t, "the top", r.list("."), "@README.txt @branch @head @root @snapshot @status.json @tag @time @views.sql main")
	assert.Equal(t, "the head", assert.Must(r.ReadLink("@head")), "@snapshot/a-5,b-4")
	assert.Equal(t, "the listed snapshots", r.list("@snapshot"), "")
	assert.Equal(t, "the rows", r.rows("main/t/data"), "1 2 3 4 5")
	assert.Equal(t, "the rows of a snapshot", r.rows("@snapshot/a-2,b-3/main/t/data"), "1 4 5")
	assert.Equal(t, "the table", r.fields("main/t/table.json", "snapshot", "roots", "rows"), "a-5,b-4 [a b] 5")
	assert.Equal(t, "the files", r.fields("main/t/files.jsonl", "root", "snapshot"), "a 2; a 3; a 4; b 2; b 3")
	assert.Equal(t, "the history", r.fields("@snapshot/a-2,b-1/main/t/history.jsonl", "root", "snapshot"), "a 1; a 2; b 1")
	assert.Equal(t, "one root's files.txt", masked(r.text("@root/a/@snapshot/2/main/t/files.txt")), "@root/a/@snapshot/2/main/t/data/FILE\n")
}

func TestAUnionsFilesCanBeListedFromAnyName(t *testing.T) {
	r := readUnion(t)
	dir := r.dirAt("main/t/data")
	entries := assert.Must(assert.Must(dir.Open(ctx)).Entries(ctx))
	var all []string
	for i := range entries.Len {
		all = append(all, entries.At(i).Name)
	}
	slices.Sort(all)
	assert.Equal(t, "the count of files", len(all), 5)

	for i, start := range all {
		var got []string
		for entry := range entries.From(start) {
			got = append(got, entry.Name)
		}
		assert.Equal(t, "from "+start, got, all[i:])
	}
}

func TestATableWhoseRootsDisagreeIsListedAndCannotBeRead(t *testing.T) {
	r := readUnion(t)

	assert.Equal(t, "the schema", r.list("main"), "clash t")
	assert.Equal(t, "it is a folder", assert.Must(r.Stat("main/clash")).IsDir(), true)
	assert.Equal(t, "its files fail", errors.Is(assert.ErrOf(r.ReadDir("main/clash/data")), snapshots.ErrDisagree), true)
	assert.Equal(t, "@views.sql leaves it out", strings.Contains(r.text("@views.sql"), `-- Left out: "main.clash"`), true)
}

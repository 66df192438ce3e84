package tree

import (
	"errors"
	"io/fs"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/snapshots"
	"github.com/rlfs/rlfs/test/assert"
	"github.com/rlfs/rlfs/test/rig"
	"github.com/rlfs/rlfs/test/testlake"
)

const createT = `{"create": {"table": "t", "columns": "id INT"}}`

func TestABranchIsAWholeTreeUntilItEnds(t *testing.T) {
	lake := newLake(t, createT, rig.AppendText("t", "id\n1\n"), `{"branch": {"name": "a:b"}}`)
	lake.ApplyOn("a:b", rig.AppendText("t", "id\n2\n"), `{"create": {"table": "s.new", "columns": "n INT"}}`)
	lake.Apply(rig.AppendText("t", "id\n3\n"))
	r := read(t, lake)

	const top = "@branch/a%3Ab"
	assert.Equal(t, "the branches", r.list("@branch"), "a%3Ab")
	assert.Equal(t, "its top", r.list(top), "@head @snapshot @tag @time @views.sql main s")
	assert.Equal(t, "its rows", r.rows(top+"/main/t/data"), r.rows(top+"/@snapshot/3/main/t/data"))
	assert.Equal(t, "its third snapshot", r.text(top+"/@snapshot/3/main/t/@rows/9.csv"), "id\n1\n2\n")
	assert.Equal(t, "the main line's", r.text("@snapshot/3/main/t/@rows/9.csv"), "id\n1\n3\n")
	assert.Equal(t, "its changes", r.rows(top+"/@changes/3/main/t/inserted"), "2")
	assert.Equal(t, "its files are named within it", strings.Count(r.text(top+"/main/t/files.txt"), top+"/@snapshot/3/"), 2)
	assert.Equal(t, "its schema in the main tree", r.exists("s"), false)
	assert.Equal(t, "its name in another case", r.exists("@branch/A%3Ab"), false)

	alone := newReader(t, testlake.Open(t, snapshots.Options{Branch: "a:b"}, lake.Root), Options{})
	assert.Equal(t, "a tree of only the branch", alone.text("main/t/@rows/9.csv"), "id\n1\n2\n")

	lake.Apply(`{"branch": {"name": "a:b", "delete": true}}`, `{"branch": {"name": "a:b"}}`)
	assert.Equal(t, "a later branch of its name", r.text(top+"/@snapshot/3/main/t/@rows/9.csv"), "id\n1\n3\n")
	assert.Equal(t, "the tree of the first", alone.exists("main/t/about.txt"), false)
}

func TestAnExpiredTableFailsByNameBesideTheOthers(t *testing.T) {
	lake := newLake(t, createT, rig.AppendText("t", "id\n1\n"), `{"clone": {"table": "t", "new_name": "u"}}`, `{"tag": {"name": "v1"}}`)
	lake.Apply(`{"delete": {"table": "t", "where": "true"}}`)
	r := read(t, lake)
	assert.Equal(t, "the deleted rows before the expiry", r.rows("@changes/4/main/t/deleted"), "1")

	response := assert.Must(lake.Try(`{"expire": {"table": "t", "keep_last": 1}}`))
	assert.Equal(t, "what expired", response.Expired[0].String(), (&api.Expiry{First: 1, Last: 3, Table: "main.t"}).String())

	assert.Equal(t, "the tables under the tag", r.list("@tag/v1/main"), "t u")
	assert.Equal(t, "the other table", r.rows("@tag/v1/main/u/data"), "1")
	assert.Equal(t, "the table's own snapshots", r.list("main/t/@snapshot"), "4")
	assert.Equal(t, "the views", strings.Contains(r.text("@tag/v1/@views.sql"), "its history has expired"), true)
	for _, dir := range []string{"@tag/v1/main/t", "@snapshot/2/main/t/data", "main/t/@snapshot/2/data", "@changes/4/main/t/deleted"} {
		_, err := fs.ReadDir(r, dir)
		assert.Fails(t, err, "table main.t cannot be read at snapshot")
		assert.Equal(t, dir+" seems to be missing", errors.Is(err, fs.ErrNotExist), false)
	}
}

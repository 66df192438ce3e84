package tree

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/internal/vfs"
	"github.com/rlfs/rlfs/snapshots"
	"github.com/rlfs/rlfs/test/assert"
	"github.com/rlfs/rlfs/test/rig"
)

// askDuckLake puts a query to a copy of a folder's catalog, which it knows as c.
func (r reader) askDuckLake(dir, query string) string {
	r.t.Helper()
	copied := filepath.Join(r.t.TempDir(), "catalog")
	rig.Check(r.t, os.WriteFile(copied, []byte(r.text(filepath.Join(dir, duckLakeName))), 0o600))

	r.duck().Exec("ATTACH OR REPLACE %s AS c (READ_ONLY)", rig.Quote(copied))
	return masked(r.duck().Text("%s", query))
}

const duckLakePaths = `SELECT value || s.path || t.path || coalesce(f.path, '')
	FROM c.ducklake_metadata, c.ducklake_schema s JOIN c.ducklake_table t USING (schema_id) LEFT JOIN c.ducklake_data_file f USING (table_id)
	WHERE key = 'data_path' ORDER BY table_id, data_file_id`

func (r reader) duckLakeNode(dir string) vfs.Derived {
	return assert.Must(r.tree.Nodes.Resolve(ctx, dir+"/"+duckLakeName)).Node.(vfs.Derived)
}

func TestTheDuckLakeNamesPinnedFilesAsItsFrontDoes(t *testing.T) {
	roots := openRoots(t, shop(t).Root)
	r := newReader(t, roots, Options{})

	assert.Equal(t, "the live one", assert.Must(r.ReadLink(duckLakeName)), "@snapshot/6/@catalog.ducklake")
	assert.Equal(t, "a tag's", r.askDuckLake("@tag/v1", duckLakePaths), "@snapshot/2/main/orders/data/FILE")

	bucket := newReader(t, roots, Options{Base: "s3://lake"})
	assert.Equal(t, "in a bucket", bucket.askDuckLake("@head", duckLakePaths+" DESC OFFSET 2"), "s3://lake/@snapshot/6/odd/a%2Fb/data/")
}

func TestTheDuckLakeOfAUnionAndOfItsRoots(t *testing.T) {
	r := readUnion(t)

	assert.Equal(t, "the files", r.askDuckLake("@head", duckLakePaths)+"\n", strings.Repeat("@snapshot/a-5,b-4/main/t/data/FILE\n", 5))
	assert.Equal(t, "one root's", r.askDuckLake("@root/b/@snapshot/2", duckLakePaths), "@root/b/@snapshot/2/main/t/data/FILE")

	standIn := r.askDuckLake(".", "SELECT sql FROM c.ducklake_view WHERE view_name = 'clash'")
	assert.Fails(t, assert.ErrOf(r.duck().Try(standIn)), "rlfs cannot show the table main.clash: the roots disagree")
}

func TestOnlyUseMakesTheDuckLake(t *testing.T) {
	r := read(t, shop(t))
	provider := r.duckLakeNode("@head").Provider.(duckLakeProvider)

	r.walk(".")
	assert.Must(r.Lstat(duckLakeName))
	assert.Equal(t, "its log exists", r.exists("@head/"+duckLakeName+".wal"), false)
	assert.Equal(t, "the last error", r.fields("@status.json", "last_error"), "<nil>")
	_, isMade := r.tree.duckLakes.made.Get(provider)
	assert.Equal(t, "a walk has made it", isMade, false)

	assert.Must(r.Stat(duckLakeName))
	_, isMade = r.tree.duckLakes.made.Get(provider)
	assert.Equal(t, "a stat has made it", isMade, true)
}

func TestAnOpenDuckLakeNeverHasOtherBytes(t *testing.T) {
	lake := shop(t)
	r := read(t, lake)
	provider := r.duckLakeNode("@head").Provider.(duckLakeProvider)
	before := r.text(duckLakeName)
	opened := assert.Must(r.Open(duckLakeName)).(io.ReaderAt)
	readAgain := func() ([]byte, error) { return io.ReadAll(io.NewSectionReader(opened, 0, int64(len(before)))) }

	lake.Apply(rig.AppendText("orders", "id,city\n9,Quito\n"))
	r.tree.duckLakes.made.Remove(provider)
	assert.Equal(t, "once it has been made again", string(assert.Must(readAgain())) == before, true)
	assert.Equal(t, "in another process", read(t, lake).text("@snapshot/6/"+duckLakeName) == before, true)

	r.tree.duckLakes.made.Remove(provider)
	r.tree.options.Base = "/elsewhere"
	assert.Equal(t, "if it comes out otherwise, it is stale", errors.Is(assert.ErrOf(readAgain()), vfs.ErrChanged), true)

	expireAndCollect(lake)
	assert.Must(r.ReadLink("@head"))
	assert.Equal(t, "once it has expired", errors.Is(assert.ErrOf(readAgain()), snapshots.ErrExpired), true)
}

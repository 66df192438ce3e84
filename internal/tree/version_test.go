package tree

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rlfs/rlfs/internal/vfs"
	"github.com/rlfs/rlfs/test/assert"
	"github.com/rlfs/rlfs/test/rig"
	"github.com/rlfs/rlfs/test/testlake"
	"github.com/rlfs/rlfs/writer"
)

// contentAt is the Content of the version of a text, or of a directory's listing.
func (r reader) contentAt(name string) string {
	node := assert.Must(r.tree.Nodes.Resolve(ctx, name)).Node
	if text, isText := node.(*vfs.Text); isText {
		return text.Version.Content
	}
	return assert.Must(node.(*vfs.Dir).Open(ctx)).Version.Content
}

// copyWith returns the root of a copy of a lake, which has gone on with one mutation.
func copyWith(t *testing.T, lake *testlake.Lake, mutation string) string {
	root := filepath.Join(rig.TempDir(t), "copy")
	assert.NoError(t, os.CopyFS(root, os.DirFS(lake.Root)))
	session := assert.Must(writer.Connect(ctx, root, writer.ConnectOptions{Options: writer.Options{Takeover: true, Logger: quiet}}))
	assert.Must(session.Commit(ctx, rig.Request(t, mutation)))
	assert.NoError(t, session.Close(ctx))
	return root
}

func TestCopiesOfALakeShareVersionsOnlyUntilTheyPart(t *testing.T) {
	lake := newLake(t, `{"create": {"table": "t", "columns": "id INT"}}`)
	copied := copyWith(t, lake, `{"create": {"table": "theirs", "columns": "id INT"}}`)
	lake.Apply(`{"create": {"table": "ours", "columns": "id INT"}}`)
	ours := read(t, lake)
	theirs := newReader(t, openRoots(t, copied), Options{})

	for name, isShared := range map[string]bool{
		"@snapshot/1/main":              true,
		"@snapshot/1/main/t/table.json": true,
		"main":                          false,
		"main/t/table.json":             false,
		"@snapshot":                     false,
		"@snapshot/2/main":              false,
		"@log.jsonl":                    false,
		"@views.sql":                    false,
	} {
		assert.Equal(t, "whether they share the version of "+name, ours.contentAt(name) == theirs.contentAt(name), isShared)
	}
}

package snapshots_test

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/rlfs/rlfs/snapshots"
	"github.com/rlfs/rlfs/test/assert"
	"github.com/rlfs/rlfs/test/rig"
)

func TestReadAndSaveGiveTheSameBytes(t *testing.T) {
	part := tableAtHead(open(t, newLake(t, create("t", "id INT"), insert("t", "id", "1")))).Parts[0]
	file := assert.Must(part.Files(ctx))[0]
	path := filepath.Join(t.TempDir(), "saved.parquet")
	rig.Check(t, part.Data().Save(ctx, file.Number, path))
	saved := assert.Must(os.ReadFile(path))

	assert.Equal(t, "the size", int64(len(saved)), file.Size)
	assert.Equal(t, "the whole file", bytes.Join(assert.Must(part.Data().Read(ctx, file.Number, 0, file.Size)), nil), saved)
	assert.Equal(t, "a range past the end", string(bytes.Join(assert.Must(part.Data().Read(ctx, file.Number, file.Size-4, 100)), nil)), "PAR1")
	assert.Equal(t, "the rows in the footer", assert.Must(part.Data().Footer(ctx, file.Number)).Rows, 1)
}

func TestAFileThatGCTookIsToldFromOneThatIsLost(t *testing.T) {
	written := newLake(t, create("t", "id INT"), insert("t", "id", "1"), insert("t", "id", "2"))
	part := tableAtHead(open(t, written)).Parts[0]
	files := assert.Must(part.Files(ctx))
	collected := files[0].Number
	lost := files[1].Number

	written.Apply(deleteWhere("t", "id = 1"))
	written.Apply(keepLast(1))
	collect(written)
	rig.Check(t, os.Remove(filepath.Join(written.Root, assert.Must(part.Data().Record(ctx, lost)).Objects[0].Name)))

	assert.FailsAs(t, assert.ErrOf(part.Data().Read(ctx, collected, 0, 4)), snapshots.ErrGone, "gc has deleted it")
	err := assert.ErrOf(part.Data().Read(ctx, lost, 0, 4))
	assert.Fails(t, err, "though the catalog needs it")
	assert.Equal(t, "whether a loss passes for gc's work", errors.Is(err, snapshots.ErrGone), false)
	assert.Equal(t, "whether it passes for a file that never was", errors.Is(err, fs.ErrNotExist), false)
}

func TestAFileThatGCTookIsNotServedFromMemory(t *testing.T) {
	written := newLake(t, create("t", "id INT"), insert("t", "id", "1"))
	lake := open(t, written)
	part := tableAtHead(lake).Parts[0]
	number := assert.Must(part.Files(ctx))[0].Number
	assert.Must(part.Data().Read(ctx, number, 0, 4))

	written.Apply(drop("t"))
	written.Apply(keepLast(1))
	assert.Must(lake.Latest(ctx))
	assert.Must(part.Data().Read(ctx, number, 0, 4)) // an open file outlives its snapshot

	collect(written)
	assert.Must(lake.Latest(ctx))
	assert.FailsAs(t, assert.ErrOf(part.Data().Read(ctx, number, 0, 4)), snapshots.ErrGone, "")
}

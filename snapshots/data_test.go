package snapshots_test

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/rlfs/rlfs/snapshots"
	"github.com/rlfs/rlfs/test/rig"
)

func TestReadAndSaveGiveTheSameBytes(t *testing.T) {
	part := tableAtHead(open(t, newLake(t, create("t", "id INT"), insert("t", "id", "1")))).Parts[0]
	file := must(part.Files(ctx))[0]
	path := filepath.Join(t.TempDir(), "saved.parquet")
	rig.Check(t, part.Data().Save(ctx, file.Number, path))
	saved := must(os.ReadFile(path))

	equal(t, "the size", int64(len(saved)), file.Size)
	equal(t, "the whole file", bytes.Join(must(part.Data().Read(ctx, file.Number, 0, file.Size)), nil), saved)
	equal(t, "a range past the end", string(bytes.Join(must(part.Data().Read(ctx, file.Number, file.Size-4, 100)), nil)), "PAR1")
	equal(t, "the rows in the footer", must(part.Data().Footer(ctx, file.Number)).Rows, 1)
}

func TestAFileThatGCTookIsToldFromOneThatIsLost(t *testing.T) {
	written := newLake(t, create("t", "id INT"), insert("t", "id", "1"), insert("t", "id", "2"))
	part := tableAtHead(open(t, written)).Parts[0]
	files := must(part.Files(ctx))
	collected := files[0].Number
	lost := files[1].Number

	written.Apply(deleteWhere("t", "id = 1"))
	written.Apply(keepLast(1))
	collect(written)
	rig.Check(t, os.Remove(filepath.Join(written.Root, must(part.Data().Record(ctx, lost)).Objects[0].Name)))

	failsWith(t, errOf(part.Data().Read(ctx, collected, 0, 4)), snapshots.ErrGone, "gc has deleted it")
	err := errOf(part.Data().Read(ctx, lost, 0, 4))
	failsWith(t, err, nil, "though the catalog needs it")
	equal(t, "whether a loss passes for gc's work", errors.Is(err, snapshots.ErrGone), false)
	equal(t, "whether it passes for a file that never was", errors.Is(err, fs.ErrNotExist), false)
}

func TestAFileThatGCTookIsNotServedFromMemory(t *testing.T) {
	written := newLake(t, create("t", "id INT"), insert("t", "id", "1"))
	lake := open(t, written)
	part := tableAtHead(lake).Parts[0]
	number := must(part.Files(ctx))[0].Number
	must(part.Data().Read(ctx, number, 0, 4))

	written.Apply(drop("t"))
	written.Apply(keepLast(1))
	must(lake.Latest(ctx))
	must(part.Data().Read(ctx, number, 0, 4)) // an open file outlives its snapshot

	collect(written)
	must(lake.Latest(ctx))
	failsWith(t, errOf(part.Data().Read(ctx, number, 0, 4)), snapshots.ErrGone, "")
}

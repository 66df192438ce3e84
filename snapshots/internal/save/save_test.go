package save_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/rlfs/rlfs/blockcache"
	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/snapshots"
	"github.com/rlfs/rlfs/snapshots/internal/save"
	"github.com/rlfs/rlfs/test/rig"
	"github.com/rlfs/rlfs/test/testlake"
)

// storedFile returns a file of three row groups, with its columns id and twice.
func storedFile(t *testing.T) (*blockcache.File, []*schema.Column) {
	lake := testlake.New(t)
	rig.NewDuck(t).Save(filepath.Join(lake.Root, "in/a.parquet"), "SELECT range AS id, 2 * range AS twice FROM range(3 * 2048)", "ROW_GROUP_SIZE 2048")
	lake.Apply(`{"append": {"table": "t", "create": true, "files": [{"object": "in/a.parquet"}]}}`)

	head, err := testlake.Open(t, snapshots.Options{}, lake.Root).Whole().Head(t.Context())
	rig.Check(t, err)
	table, err := head.Table(t.Context(), snapshots.TableName{Schema: "main", Name: "t"})
	rig.Check(t, err)
	record, err := table.Parts[0].Data().Record(t.Context(), 1)
	rig.Check(t, err)
	file, err := table.Parts[0].Root.Data().File(record)
	rig.Check(t, err)
	return file, table.Columns()
}

func TestEdited(t *testing.T) {
	file, columns := storedFile(t)
	for what, test := range map[string]struct {
		change func(*footer.Edit)
		want   string // the count of rows, and then the greatest value of each column
	}{
		"everything":    {change: func(*footer.Edit) {}, want: "6144 6143 12286"},
		"one column":    {change: save.Only(map[int]bool{1: true}, nil), want: "6144 12286"},
		"one row group": {change: func(edit *footer.Edit) { edit.Groups = edit.Groups[1:2] }, want: "2048 4095 8190"},
	} {
		path := filepath.Join(t.TempDir(), "out.parquet")
		made, err := save.Edited(t.Context(), file, columns, path, test.change)
		rig.Check(t, err)

		got := rig.NewDuck(t).Text("SELECT concat_ws(' ', *COLUMNS(*)) FROM (SELECT count(*), max(COLUMNS(*)) FROM %s)", rig.Parquet(path))
		if got != test.want || fmt.Sprint(made.Rows) != test.want[:4] {
			t.Errorf("%s: the file has %s, and its footer says %d rows; want %s", what, got, made.Rows, test.want)
		}
	}

	path := filepath.Join(t.TempDir(), "none.parquet")
	made, err := save.Edited(t.Context(), file, columns, path, func(edit *footer.Edit) { edit.Groups = nil })
	_, statErr := os.Stat(path)
	if made != nil || err != nil || !errors.Is(statErr, fs.ErrNotExist) {
		t.Errorf("no row group gives %v, %v, and the path %v", made, err, statErr)
	}
}

func TestWholeOverwritesNothing(t *testing.T) {
	file, _ := storedFile(t)
	path := filepath.Join(t.TempDir(), "out.parquet")
	rig.Check(t, save.Whole(t.Context(), file, path))
	if err := save.Whole(t.Context(), file, path); !errors.Is(err, fs.ErrExist) {
		t.Errorf("a second copy gives %v", err)
	}
}

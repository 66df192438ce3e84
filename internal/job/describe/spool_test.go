package describe

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/rlfs/rlfs/internal/lakes/description"
	"github.com/rlfs/rlfs/test/assert"
)

func TestASpoolTellsZeroAndEmptyFromUnknown(t *testing.T) {
	zeros := description.Stats{
		Size:   new(int64(0)),
		Values: new(int64(0)),
		Nulls:  new(int64(0)),
		HasNaN: new(false),
		Least:  &description.Bound{Order: []byte{}},
		Most:   &description.Bound{Text: "\xff", Order: []byte{0xff}},
		Exact:  true,
	}
	full := description.File{
		Name:       "a",
		Rows:       1,
		Size:       2,
		FooterSize: new(int64(0)),
		Partition:  []description.PartitionValue{{}, {Known: true}, {Known: true, Value: []byte{}}, {Known: true, Value: []byte("x")}},
		Stats:      []description.Stats{zeros, {}},
	}
	tables := []*description.Table{{Files: []description.File{full, {Name: "b"}}}, {}, {Files: []description.File{full}}}

	file := assert.Must(os.Create(filepath.Join(t.TempDir(), "spool")))
	defer file.Close()
	spool := &Spool{file: file, tables: map[*description.Table]spooledTable{}}
	for _, table := range tables {
		assert.NoError(t, spool.add(table, func(visit func(description.File) error) error {
			for _, described := range table.Files {
				assert.NoError(t, visit(described))
			}
			return nil
		}))
	}

	for i, table := range append(tables, tables...) {
		var got []description.File
		assert.NoError(t, spool.EachFile(table, func(described description.File) error {
			got = append(got, described)
			return nil
		}))
		if !reflect.DeepEqual(got, table.Files) {
			t.Errorf("visit %d gives %+v, want %+v", i, got, table.Files)
		}
	}
}

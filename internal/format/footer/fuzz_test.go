package footer

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/test/assert"
)

// soundFiles returns files that must be accepted. Other writers' are among them if RLFS_SHARED is set.
func soundFiles(f *testing.F) [][]byte {
	files := [][]byte{
		people(f).data,
		constant(f, "DECIMAL(20,2)", "-1.5").data,
		constant(f, "STRUCT(tags INT[], seen MAP(DATE, DOUBLE))", "").data,
	}
	shared := os.Getenv("RLFS_SHARED")
	if shared == "" {
		return files
	}

	paths, err := filepath.Glob(shared + "/parquet/*.parquet")
	assert.NoError(f, err)
	for _, path := range paths {
		data, err := os.ReadFile(path)
		assert.NoError(f, err)
		isRefused := filepath.Base(path) == "map_no_value.parquet"
		if len(data) < 16<<10 && !isRefused {
			files = append(files, data)
		}
	}
	return files
}

// FuzzEdit checks that a sound file is accepted, and that any file which is accepted can be edited without harm to what stays.
// The bits of dropColumns and dropGroups say what goes.
func FuzzEdit(f *testing.F) {
	sound := soundFiles(f)
	for _, data := range sound {
		f.Add(data, uint8(0), uint8(0), false)
		f.Add(data, uint8(0b10), uint8(0b10), true)
	}

	f.Fuzz(func(t *testing.T, data []byte, dropColumns, dropGroups uint8, add bool) {
		if err := whyRefused(data); err != nil {
			if slices.ContainsFunc(sound, func(file []byte) bool { return bytes.Equal(file, data) }) {
				t.Fatalf("a sound file is refused: %v", err)
			}
			return
		}

		original := open(t, data)
		edit := fuzzedEdit(original, dropColumns, dropGroups, add)
		edited := apply(t, edit, original)

		reread, err := readBytes(edited.data)
		assert.NoError(t, err)
		assert.NoError(t, reread.Label(edit.Columns))
		edited.Footer = reread
		checkEdited(t, original, edited, edit)
	})
}

func whyRefused(data []byte) error {
	parsed, err := readBytes(data)
	if err != nil {
		return err
	}
	return schema.Check(parsed.Columns)
}

// fuzzedEdit renames the columns that it keeps. It drops those that would need converting.
func fuzzedEdit(original sample, dropColumns, dropGroups uint8, add bool) Edit {
	isSet := func(bits uint8, i int) bool { return bits>>(i%8)&1 == 1 }
	definition := schema.NewDefinition(original.Columns)
	edit := Edit{From: original.Footer}

	for i, c := range definition.Columns {
		if !isSet(dropColumns, i) && original.Reusable(original.Columns[i], c) {
			c.Name += " renamed"
			edit.Columns = append(edit.Columns, c)
		}
	}
	if add || len(edit.Columns) == 0 {
		added := schema.Adopt(definition, &schema.Column{Name: "added", Kind: schema.Int32})
		edit.Columns = append(edit.Columns, added)
		edit.Constants = map[int64]scalar.Key{added.Id: scalar.IntKey(7)}
	}
	for i, group := range original.Groups {
		if !isSet(dropGroups, i) {
			edit.Groups = append(edit.Groups, group)
		}
	}
	return edit
}

func checkEdited(t *testing.T, original, edited sample, edit Edit) {
	if !schema.SameColumns(edited.Columns, edit.Columns) {
		t.Fatalf("it has the columns\n%s\nnot\n%s", schema.ColumnsSQL(edited.Columns), schema.ColumnsSQL(edit.Columns))
	}
	if len(edited.Groups) != len(edit.Groups) {
		t.Fatalf("it has %d row groups, not %d", len(edited.Groups), len(edit.Groups))
	}

	bodySize := int64(len(magic))
	for g, before := range edit.Groups {
		after := edited.Groups[g]
		assert.Equal(t, "rows", after.Rows, before.Rows)
		bodySize += after.Bytes()

		statsBefore, statsAfter := original.Stats(before), edited.Stats(after)
		for leaf, path := range edited.paths {
			id := path.Column().Id
			source := schema.ByID(original.Columns, id)
			if source == nil {
				continue
			}
			was, is := before.chunks[original.forms[source.Column()].leaf], after.chunks[leaf]
			if !bytes.Equal(original.data[was.offset:][:was.length], edited.data[is.offset:][:is.length]) {
				t.Errorf("column %s has other bytes in row group %d", path, g)
			}
			if !proto.Equal(scalar.StatsOf(statsBefore, id), scalar.StatsOf(statsAfter, id)) {
				t.Errorf("column %s has other stats in row group %d", path, g)
			}
		}
	}

	dropsSomething := len(edit.Groups) < len(original.Groups) || len(edit.Columns) < len(original.Columns)
	if dropsSomething {
		assert.Equal(t, "the body has only what stays", edited.FileSize-edited.Size, bodySize)
		assert.Equal(t, "it can be served as it is", edited.Fits(edit.Columns), true)
	}
}

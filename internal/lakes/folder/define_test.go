package folder_test

import (
	"testing"

	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/test/assert"
	"github.com/rlfs/rlfs/test/rig"
)

func TestColumns(t *testing.T) {
	for _, c := range []struct {
		name  string
		files map[string]string
		want  string
	}{
		{"a union by name", map[string]string{"a": "1 AS id, 'x' AS old", "b": "2 AS new, 3 AS ID"}, "id INTEGER, old VARCHAR, new INTEGER"},
		{"widening", map[string]string{"a": "1 AS id, [1] AS l", "b": "1::BIGINT AS id, [1::DOUBLE] AS l"}, "id BIGINT, l DOUBLE[]"},
		{"only NULL in one file", map[string]string{"a": "NULL AS note", "b": "'x' AS note"}, "note VARCHAR"},
		{"keys", map[string]string{"day=2026-01-02/n=1/a": "1 AS id", "day=NULL/n=2/a": "1 AS id"}, "id INTEGER, day DATE*, n BIGINT*"},
		{"a key that a file lacks", map[string]string{"a": "1 AS id", "n=x/a": "1 AS id"}, "id INTEGER, n VARCHAR"},
		{"a key that the files hold", map[string]string{"n=1/a": "1::TINYINT AS n"}, "n TINYINT*"},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := newFixture(t, rig.LocalShelf(t))
			for key, values := range c.files {
				f.write(key+".parquet", values)
			}
			assert.Equal(t, "columns", f.columns(), c.want)
		})
	}
}

func TestKeysAboveTheFolderAreColumnsAndCountInSignatures(t *testing.T) {
	f := newFixture(t, rig.BucketShelf(t))
	f.write("n=1/a.parquet", "1 AS id")
	f.write("n=2/a.parquet", "1 AS id")

	f.lake = f.newLake("t/n=1")
	assert.Equal(t, "columns", f.columns(), "id INTEGER, n BIGINT*")
	first := f.pieces()[0].Signature
	f.lake = f.newLake("t/n=2")
	assert.Equal(t, "equal files under other keys have one signature", f.pieces()[0].Signature == first, false)
}

func TestFilesThatNoTableHoldsAreNamed(t *testing.T) {
	for _, c := range []struct{ first, second, column, firstType, secondType string }{
		{"1 AS v", "'x' AS v", "v", "INTEGER", "VARCHAR"},
		{"{'x': true} AS v", "{'x': [1]} AS v", "v.x", "BOOLEAN", "INTEGER[]"},
		{"[1] AS v", "{'x': 1} AS v", "v", "INTEGER[]", `STRUCT("x" INTEGER)`},
	} {
		f := newFixture(t, rig.LocalShelf(t))
		f.write("a.parquet", "1 AS id, NULL AS v")
		f.write("b.parquet", c.first)
		f.write("c.parquet", c.second)

		want := "column " + c.column + " is " + c.firstType + " in " + f.Shown("t/b.parquet") + " but " + c.secondType + " in " + f.Shown("t/c.parquet")
		assert.FailsAs(t, assert.ErrOf(f.define()), fault.ErrInvalid, want)
	}
}

func TestFilesWithNothingInCommonAreRemarkedOn(t *testing.T) {
	f := newFixture(t, rig.LocalShelf(t))
	f.write("a.parquet", "1 AS id")
	f.write("b.parquet", "1 AS other")
	assert.Equal(t, "columns", f.columns(), "id INTEGER, other INTEGER")
	f.wasTold("b.parquet shares no column with")
}

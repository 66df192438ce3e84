package tree

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/snapshots"
	"github.com/rlfs/rlfs/test/assert"
	"github.com/rlfs/rlfs/test/rig"
	"github.com/rlfs/rlfs/test/testlake"
)

func deltaNames(version int) string {
	return fmt.Sprintf("%020d.checkpoint.parquet %020[1]d.json", version)
}

// deltaPaths returns the data files that a table's checkpoint names, in order.
func (r reader) deltaPaths(table string) string {
	r.t.Helper()
	var paths []string
	for _, name := range r.names(table + "/_delta_log") {
		if path.Ext(name) != ".parquet" {
			continue
		}
		copied := rig.NewMachine(r.t, "").Write(name, r.text(table+"/_delta_log/"+name))
		paths = append(paths, strings.Fields(r.duck().Text(`SELECT "add".path FROM %s WHERE "add" IS NOT NULL`, rig.Parquet(copied)))...)
	}
	slices.Sort(paths)
	return strings.Join(paths, " ")
}

func (r reader) dataPaths(table string) string {
	return "data/" + strings.Join(r.names(table+"/data"), " data/")
}

func TestADeltaLogHasTheVersionOfItsTablesLastChange(t *testing.T) {
	r := read(t, shop(t))
	for table, version := range map[string]int{
		"@snapshot/1/main/orders": 1,
		"@tag/v1/main/orders":     2,
		"main/orders/@snapshot/3": 3,
		"@head/main/orders":       4,
		"@head/odd/a%2Fb":         5,
	} {
		assert.Equal(t, table, r.list(table+"/_delta_log"), deltaNames(version))
		assert.Equal(t, table+": the files", r.deltaPaths(table), r.dataPaths(table))
	}
}

func TestADeltaLogOfManyPartsIsTheSameInEveryTree(t *testing.T) {
	var columns []string
	for i := range 1996 { // so that a part has ten files
		columns = append(columns, fmt.Sprintf("c%d INT", i))
	}
	lake := newLake(t, fmt.Sprintf(`{"create": {"table": "t", "columns": %q, "partition_by": "c0"}}`, strings.Join(columns, ", ")))
	lake.Apply(rig.AppendText("t", "c0\n"+strings.Join(strings.Split("0123456789", ""), "\n")+"\n10\n"))
	first := read(t, lake)
	second := read(t, lake)

	names := first.names("@head/main/t/_delta_log")
	assert.Equal(t, "the log's files", len(names), 3)
	assert.Equal(t, "the files", first.deltaPaths("@head/main/t"), first.dataPaths("@head/main/t"))
	for _, name := range names {
		name = "@head/main/t/_delta_log/" + name
		assert.Equal(t, name+" is the same", second.text(name) == first.text(name), true)
		assert.Equal(t, name+": the version", second.versionOf(name), first.versionOf(name))
	}
}

func TestAUnionsDeltaVersionRisesWithAnyRoot(t *testing.T) {
	const create = `{"create": {"table": "t", "columns": "id INT"}}`
	a := newLake(t, create, rig.AppendText("t", "id\n1\n"), rig.AppendText("t", "id\n2\n"))
	b := newLake(t, create)
	r := newReader(t, testlake.Open(t, snapshots.Options{Logger: quiet, Union: true}, "a="+a.Root, "b="+b.Root), Options{})
	assert.Equal(t, "the log", r.list("@head/main/t/_delta_log"), deltaNames(4))

	b.Apply(rig.AppendText("t", "id\n3\n"))
	assert.Equal(t, "the log after a commit", r.list("@head/main/t/_delta_log"), deltaNames(5))
	assert.Equal(t, "the files", r.deltaPaths("@head/main/t"), r.dataPaths("@head/main/t"))

	b.Apply(`{"drop": {"table": "t"}}`)
	assert.Equal(t, "the log once one root has dropped the table", r.list("@head/main/t/_delta_log"), deltaNames(6))
}

func TestWhyThereIsNoDeltaLog(t *testing.T) {
	lake := shop(t)
	lake.Apply(`{"create": {"table": "shifts", "columns": "starts TIME"}}`)
	roots := openRoots(t, lake.Root)

	cases := []struct {
		path     string
		matches  error
		recorded string
	}{
		{"main/orders/_delta_log", fs.ErrNotExist, "<nil>"},
		{"@head/main/orders/_delta_log/00000000000000000003.checkpoint.parquet", fs.ErrNotExist, "has only version 4"},
		{"@head/main/orders/_delta_log/_last_checkpoint", fs.ErrNotExist, "<nil>"},
		{"@head/main/orders/_delta_log/00000000000000000005.json", fs.ErrNotExist, "<nil>"},
		{"@head/main/shifts/_delta_log", fs.ErrInvalid, "column starts has the type TIME"},
		{"@head/main/shifts/_delta_log/_last_checkpoint", fs.ErrInvalid, "column starts has the type TIME"},
	}
	for _, c := range cases {
		r := newReader(t, roots, Options{})
		if _, err := r.Open(c.path); !errors.Is(err, c.matches) {
			t.Errorf("%s gave %v, want %v", c.path, err, c.matches)
		}
		if shown := r.fields("@status.json", "last_error"); !strings.Contains(shown, c.recorded) {
			t.Errorf("%s: the last error is %s, want %q", c.path, shown, c.recorded)
		}
	}
}

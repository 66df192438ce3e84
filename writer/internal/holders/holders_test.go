package holders_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/test/assert"
	"github.com/rlfs/rlfs/writer/internal/gc"
	"github.com/rlfs/rlfs/writer/internal/holders"
	"github.com/rlfs/rlfs/writer/internal/plan/plantest"
)

func find(t *testing.T, lake *plantest.Lake, table, where string) (string, error) {
	job := lake.Shop.NewJob()
	defer job.Close()
	found, err := holders.Find(t.Context(), job, lake.Catalog(), table, where)

	var list []string
	for _, h := range found {
		mark := map[bool]string{true: "", false: "?"}[h.IsCertain]
		list = append(list, strings.Join(strings.Fields(fmt.Sprint(h.Kind, mark, " ", h.Name, " ", strings.TrimPrefix(h.Table, "main."))), " "))
	}
	return strings.Join(list, ", "), err
}

func collect(t *testing.T, lake *plantest.Lake) {
	assert.Must(gc.Run(t.Context(), lake.Places.Root, gc.Writer{Log: lake.Log, Commit: lake.Commit, Floor: lake.NextObject()}, lake.Now, 0))
}

func TestEachStepOfErasingARowLeavesFewerHolders(t *testing.T) {
	lake := plantest.New(t)
	lake.Must(`append {table: "t" create: true partition_by: "p" files {data: "name,p\nann,1\nbob,2\n"}}`,
		`append {table: "unrelated" create: true files {data: "who\nann\n"}}`,
		`tag {name: "v1"}`, `branch {name: "b"}`, `clone {table: "t" new_name: "c"}`,
		`alter {table: "t" rename_column {name: "name" new_name: "who"}}`)

	for _, step := range []struct{ mutation, want string }{
		{"", "head c, head t, branch b t, tag v1 t, history t"},
		{`delete {table: "t" where: "who = 'ann'"}`, "head c, head? t, branch b t, tag v1 t, history t"},
		{`compact {table: "t"}`, "head c, branch b t, tag v1 t, history t"},
		{`expire {table: "t" keep_last: 1}`, "head c, branch b t, gc t"},
		{`branch {name: "b" delete: true}`, "head c, gc t"},
		{`drop {table: "c"}`, "history c, gc t"},
		{"collect", "history c"},
		{`expire {table: "c" keep_last: 1}`, "gc c"},
		{"collect", ""},
	} {
		switch step.mutation {
		case "":
		case "collect":
			collect(t, lake)
		default:
			lake.Must(step.mutation)
		}
		assert.Equal(t, "after "+step.mutation, assert.Must(find(t, lake, "t", "who = 'ann'")), step.want)
	}

	for _, key := range lake.Keys("data/") {
		data := string(assert.Must(lake.Places.Root.ReadAll(t.Context(), key, 1<<20)))
		assert.Equal(t, key+" has the row", strings.Contains(data, "ann") && strings.Contains(data, "bob"), false)
	}
}

func TestBytesThatNoFileShowsAnyMoreAreStillSuspect(t *testing.T) {
	lake := plantest.New(t)
	lake.Must(`append {table: "t" create: true partition_by: "p" files {data: "name,p\nann,1\nbob,2\n"}}`,
		`delete {table: "t" where: "name = 'ann'"}`, `tag {name: "after"}`, `compact {}`, `expire {keep_last: 1}`)
	collect(t, lake)

	assert.Equal(t, "the holders", assert.Must(find(t, lake, "t", "name = 'ann'")), "tag? after t")
}

func TestRowsThatWereOnlyOnABranchOrInAnAdoptedFile(t *testing.T) {
	lake := plantest.New(t)
	lake.Put("in/a.parquet", lake.Parquet("SELECT 1 AS id"))
	lake.Must(`append {table: "t" create: true files {object: "in/a.parquet"}}`, `branch {name: "b"}`)
	lake.Branch = "b"
	lake.Must(`append {table: "t" files {data: "id\n2\n"}}`, `delete {table: "t" where: "id = 2"}`)
	lake.Branch = ""

	assert.Equal(t, "the first row", assert.Must(find(t, lake, "t", "id = 1")), "head t, adopted in/a.parquet t")
	assert.Equal(t, "the second", assert.Must(find(t, lake, "t", "id = 2")), "branch b t")
	assert.Equal(t, "one that never was", assert.Must(find(t, lake, "t", "id = 3")), "")
	assert.Fails(t, assert.ErrOf(find(t, lake, "t", "id IN (FROM t)")), "give the values themselves")
	assert.Fails(t, assert.ErrOf(find(t, lake, "u", "true")), "there is no table main.u")

	lake.Must(`branch {name: "b" delete: true}`)
	assert.Equal(t, "the second, once the branch has ended", assert.Must(find(t, lake, "t", "id = 2")), "gc b t")
	assert.Equal(t, "one that never was, then", assert.Must(find(t, lake, "t", "id = 3")), "")
}

func TestAColumnIsFoundUnderAnotherID(t *testing.T) {
	lake := plantest.New(t)
	lake.Must(`append {table: "t" create: true files {data: "id,phone\n1,old\n"}}`, `branch {name: "b"}`,
		`alter {table: "t" add_column {name: "email" type: "VARCHAR"}}`,
		`alter {table: "t" drop_column {name: "phone"}}`, `alter {table: "t" add_column {name: "phone" type: "VARCHAR"}}`)
	lake.Branch = "b"
	lake.Must(`alter {table: "t" add_column {name: "visits" type: "INT"}}`, `alter {table: "t" add_column {name: "email" type: "VARCHAR"}}`,
		`append {table: "t" files {data: "id,visits,email\n2,7,p@x\n"}}`)
	lake.Branch = ""

	assert.Equal(t, "added on both sides", assert.Must(find(t, lake, "t", "email = 'p@x'")), "branch b t")
	assert.Equal(t, "dropped and added again", assert.Must(find(t, lake, "t", "phone = 'old'")), "head? t, branch b t, history t")
}

func TestATableThatOnceHadTheNameIsSearchedToo(t *testing.T) {
	lake := plantest.New(t)
	lake.Must(`append {table: "t" create: true files {data: "id\n42\n"}}`, `tag {name: "v1"}`,
		`append {table: "rebuilt" create: true files {data: "id\n1\n"}}`,
		`rename {table: "t" new_name: "old"}`, `rename {table: "rebuilt" new_name: "t"}`, `drop {table: "old"}`,
		`expire {table: "t" keep_last: 1}`)

	assert.Equal(t, "the holders", assert.Must(find(t, lake, "t", "id = 42")), "tag v1 old, history old")
}

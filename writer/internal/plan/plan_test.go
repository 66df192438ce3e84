package plan_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/test/rig"
	"github.com/rlfs/rlfs/writer/internal/plan"
	"github.com/rlfs/rlfs/writer/internal/plan/plantest"
)

// Tables, and deleted rows, are packed apart, so that gc can delete each without the others.
func TestWhatSharesAnObject(t *testing.T) {
	const twoFiles = `files {data: "id\n1\n2\n"} files {data: "id\n3\n4\n"}`
	lake := plantest.New(t)
	lake.Must(`create {table: "a" columns: "id INT"}`, `create {table: "b" columns: "id INT"}`)

	for _, test := range []struct {
		name      string
		mutations []string
		objects   int
	}{
		{name: "one table's files", mutations: []string{`append {table: "a" ` + twoFiles + `}`}, objects: 1},
		{name: "two tables", mutations: []string{`append {table: "a" ` + twoFiles + `}`, `append {table: "b" ` + twoFiles + `}`}, objects: 2},
		{name: "kept and deleted rows", mutations: []string{`delete {table: "b" where: "id IN (1, 3)"}`}, objects: 2},
		{name: "whole files deleted", mutations: []string{`delete {table: "a" where: "true"}`}, objects: 0},
		{name: "a restore", mutations: []string{`restore {table: "a" to: 3}`}, objects: 0},
	} {
		before := len(lake.Keys("data/"))
		r := lake.Request(test.mutations...)
		rig.Check(t, r.Plan())
		rig.Check(t, lake.Commit(t.Context(), r.Apply))

		if written := len(lake.Keys("data/")) - before; written != test.objects {
			t.Errorf("%s: %d objects were written, want %d", test.name, written, test.objects)
		}
	}
}

func TestTimesNeverGoBack(t *testing.T) {
	lake := plantest.New(t)
	first := lake.Now.UnixMicro()

	lake.Now = lake.Now.Add(-time.Hour)
	lake.Must(`create {table: "t" columns: "id INT"}`)
	if got := lake.Catalog().Head.Micros; got != first {
		t.Errorf("snapshot 1 has the time %d, want that of snapshot 0, %d", got, first)
	}
}

func TestCompactionReservesItsFiles(t *testing.T) {
	lake := plantest.New(t)
	lake.Must(`append {table: "a" create: true files {data: "id\n1\n"}}`, `append {table: "b" create: true files {data: "id\n1\n"}}`)

	var reserved [][2]uint64
	r := lake.Request(`compact {}`)
	r.Options.Reserve = func(table, below uint64) { reserved = append(reserved, [2]uint64{table, below}) }
	rig.Check(t, r.Plan())

	want := [][2]uint64{{lake.Table("a").ID, 3}, {lake.Table("b").ID, 3}}
	if !slices.Equal(reserved, want) {
		t.Errorf("reserved %v, want %v", reserved, want)
	}
}

// The service locks a plan's tables in this order. Those that were read only to try a view are not among them.
func TestTablesOfAPlan(t *testing.T) {
	lake := plantest.New(t)
	lake.Must(
		`create {table: "a" columns: "id INT"}`,
		`create {table: "b" columns: "id INT"}`,
		`create {table: "c" columns: "id INT"}`,
		`view {name: "v" query: "FROM b, c"}`,
	)
	want := []uint64{lake.Table("a").ID, lake.Table("c").ID}

	r := lake.Request(
		`alter {table: "c" add_column {name: "n" type: "INT"}}`,
		`create {table: "new" columns: "id INT"}`,
		`drop {table: "a"}`,
	)
	var drafted *plan.Plan
	mutate := r.Draft
	r.Draft = func(ctx context.Context, p *plan.Plan) error {
		drafted = p
		return mutate(ctx, p)
	}
	rig.Check(t, r.Plan())

	if got := drafted.Tables(); !slices.Equal(got, want) {
		t.Errorf("the tables are %v, want %v", got, want)
	}
}

func TestUnfinishedRootIsRefused(t *testing.T) {
	lake := plantest.New(t)
	rig.Check(t, lake.Commit(t.Context(), func(_ context.Context, txn *catalog.Txn) error {
		txn.Head.Snapshot = -1
		return nil
	}))

	err := lake.Request(`create {table: "t" columns: "id INT"}`).Plan()
	if !fault.Invalid.Is(err) || !strings.Contains(err.Error(), "never fully initialised") {
		t.Errorf("got %v, want the root refused", err)
	}
}

func TestCheckText(t *testing.T) {
	longest := strings.Repeat("x", 1<<20)
	rig.Check(t, plan.CheckText("comment", longest))

	const want = "the comment has 1048577 bytes, over the limit of 1 MiB"
	if err := plan.CheckText("comment", longest+"x"); fmt.Sprint(err) != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

// With more than 200 adopted files that a request does not name, the folder is listed instead.
func TestFollowingALargeFolder(t *testing.T) {
	lake := plantest.New(t)
	data := lake.Parquet("SELECT 1 AS id")
	var files strings.Builder
	for i := range 205 {
		key := fmt.Sprintf("in/%03d", i)
		lake.Put(key, data)
		fmt.Fprintf(&files, `files {object: %q} `, key)
	}
	lake.Must(`append {table: "t" create: true ` + files.String() + `}`)

	rig.Check(t, lake.Places.Root.Delete(t.Context(), "in/000"))
	rig.Check(t, lake.Places.Root.Delete(t.Context(), "in/204"))
	lake.Put("in/100", lake.Parquet("SELECT 2 AS id"))
	lake.Put("in/100-not-adopted", data)

	const skipped = "skipped 1 files that table main.t has already"
	for _, test := range []struct {
		folder  string
		notices []string
	}{
		{folder: `location: "in" partial: true`, notices: []string{skipped}},
		{folder: `location: "in"`, notices: []string{"dropped the rows of in/000, in/100, in/204, gone or changed since table main.t adopted them", skipped}},
	} {
		r := lake.Request(`append {table: "t" sync: true files {object: "in/001"} folders {` + test.folder + `}}`)
		rig.Check(t, r.Plan())
		if got := r.Job.Notices(); !slices.Equal(got, test.notices) {
			t.Errorf("%s: the notices are %q, want %q", test.folder, got, test.notices)
		}
	}
}

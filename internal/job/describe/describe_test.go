package describe_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/internal/job/describe"
	"github.com/rlfs/rlfs/internal/lakes/description"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/snapshots"
	"github.com/rlfs/rlfs/test/rig"
	"github.com/rlfs/rlfs/test/testlake"
)

func create(table, columns, partitionBy string) string {
	return fmt.Sprintf(`{"create": {"table": %q, "columns": %q, "partition_by": %q}}`, table, columns, partitionBy)
}

func head(t *testing.T, options snapshots.Options, specs ...string) snapshots.Point {
	t.Helper()
	point, err := testlake.Open(t, options, specs...).Whole().Head(t.Context())
	rig.Check(t, err)
	return point
}

// tableT describes the table main.t.
func tableT(t *testing.T, point snapshots.Point, options describe.Options) *description.Table {
	t.Helper()
	table, err := point.Table(t.Context(), names.Table{Schema: "main", Name: "t"})
	rig.Check(t, err)
	described, err := describe.Table(t.Context(), table, options)
	rig.Check(t, err)
	return described
}

func expect(t *testing.T, what string, got []string, want ...string) {
	t.Helper()
	if got, want := strings.Join(got, "\n"), strings.Join(want, "\n"); got != want {
		t.Errorf("%s:\n%s\nwant:\n%s", what, got, want)
	}
}

func orUnknown[T any](value *T) string {
	if value == nil {
		return "?"
	}
	return fmt.Sprint(*value)
}

func boundText(bound *description.Bound) string {
	if bound == nil {
		return "?"
	}
	return bound.Text
}

// statsLines has a line for each leaf of each file.
func statsLines(table *description.Table) []string {
	var lines []string
	for _, file := range table.Files {
		for i, leaf := range schema.Leaves(table.Columns...) {
			s := file.StatsOf(i)
			lines = append(lines, fmt.Sprintf("%s: %s values, %s nulls, %s to %s",
				leaf, orUnknown(s.Values), orUnknown(s.Nulls), boundText(s.Least), boundText(s.Most)))
		}
	}
	return lines
}

// partitionLines has a line for each file.
func partitionLines(table *description.Table) []string {
	var lines []string
	for _, file := range table.Files {
		line := fmt.Sprint(file.Rows, " rows")
		for i, value := range file.Partition {
			switch {
			case !value.Known:
				line += ", ?"
			case value.Value == nil:
				line += ", NULL"
			default:
				line += ", " + table.Partitioning[i].Format(value.Value)
			}
		}
		lines = append(lines, line)
	}
	return lines
}

func TestASnapshotListsItsSchemasTablesAndViews(t *testing.T) {
	lake := testlake.New(t)
	request := rig.Request(t,
		create("z", "id INT", ""),
		create("Eu.orders", "id INT, note VARCHAR", ""),
		`{"comment": {"table": "eu.orders", "text": "one a sale"}}`,
		`{"view": {"name": "a", "query": "FROM z"}}`)
	request.Author = "ann"
	request.Message = "begin"
	_, err := lake.Commit(t.Context(), request)
	rig.Check(t, err)
	lake.Apply(`{"drop": {"table": "a"}}`, create("later", "id INT", ""))

	point, err := testlake.Open(t, snapshots.Options{}, lake.Root).At(t.Context(), "1")
	rig.Check(t, err)
	snapshot, err := describe.Snapshot(t.Context(), point, describe.Options{})
	rig.Check(t, err)

	lines := []string{snapshot.Author + ": " + snapshot.Message}
	for _, s := range snapshot.Schemas {
		lines = append(lines, "schema "+s.Name)
		for _, member := range s.Members {
			if view := member.View; view != nil {
				lines = append(lines, fmt.Sprintf("view %s: %s", view.Name, view.Query))
				continue
			}
			lines = append(lines, fmt.Sprintf("table %s, %d columns: %q", member.Table.Name, len(member.Table.Columns), member.Table.Comment))
		}
	}
	expect(t, "the snapshot", lines,
		"ann: begin",
		"schema Eu",
		`table Eu.orders, 2 columns: "one a sale"`,
		"schema main",
		"view main.a: FROM z",
		`table main.z, 1 columns: ""`)

	committed, err := point.Time(t.Context())
	rig.Check(t, err)
	if !snapshot.Time.Equal(committed) {
		t.Errorf("its time is %s, want %s", snapshot.Time, committed)
	}
}

func TestStatsComeFromTheCatalogAlone(t *testing.T) {
	lake := testlake.New(t)
	lake.Apply(
		create("t", "id INT, price DECIMAL(6,2), day DATE, ok BOOLEAN, place STRUCT(city VARCHAR), tags INT[], nothing INT", ""),
		rig.AppendText("t", `{"id": 7, "price": 1.5, "day": "2026-01-31", "ok": true, "place": {"city": "Quito"}, "tags": [1]}
{"id": -2, "price": 20, "ok": false, "place": {"city": "Osaka"}, "tags": []}
`))
	point := head(t, snapshots.Options{}, lake.Root)
	rig.Check(t, os.RemoveAll(filepath.Join(lake.Root, "data")))

	table := tableT(t, point, describe.Options{})
	expect(t, "the stats", statsLines(table),
		"id: 2 values, 0 nulls, -2 to 7",
		"price: 2 values, 0 nulls, 1.50 to 20.00",
		"day: 1 values, 1 nulls, 2026-01-31 to 2026-01-31",
		"ok: 2 values, 0 nulls, false to true",
		"place.city: 2 values, 0 nulls, Osaka to Quito",
		"tags.element: ? values, ? nulls, ? to ?",
		"nothing: 0 values, 2 nulls, ? to ?")
	if slices.ContainsFunc(table.Files[0].Stats, func(s description.Stats) bool { return s.Exact }) {
		t.Error("a footer's stats are said to be exact")
	}

	if stats := tableT(t, point, describe.Options{WithoutStats: true}).Files[0].Stats; stats != nil {
		t.Errorf("stats that were not asked for: %v", stats)
	}
}

func TestFilesAreAsAMountServesThem(t *testing.T) {
	lake := testlake.New(t)
	lake.Apply(create("t", "id INT", ""), rig.AppendText("t", "id\n1\n2\n3\n"))
	lake.Apply(rig.AppendText("t", "id\n4\n"))
	lake.Apply(`{"alter": {"table": "t", "add_column": {"name": "n", "type": "INT"}}}`)
	point := head(t, snapshots.Options{}, lake.Root)

	table, err := point.Table(t.Context(), names.Table{Schema: "main", Name: "t"})
	rig.Check(t, err)
	entries, err := table.Parts[0].Files(t.Context())
	rig.Check(t, err)

	var got []string
	for _, file := range tableT(t, point, describe.Options{}).Files {
		got = append(got, fmt.Sprintf("%s: %d rows, %d bytes", file.Name, file.Rows, file.Size))
	}
	expect(t, "the files", got,
		fmt.Sprintf("%s: 3 rows, %d bytes", entries[0].FileID, entries[0].Size),
		fmt.Sprintf("%s: 1 rows, %d bytes", entries[1].FileID, entries[1].Size))
}

func TestAPartitionValueIsKnownOnlyIfAllRowsShareIt(t *testing.T) {
	lake := testlake.New(t)
	lake.Apply(create("t", "day DATE, region VARCHAR", ""), rig.AppendText("t", "day,region\n2026-01-01,eu\n2026-01-31,us\n"))
	lake.Apply(rig.AppendText("t", "day,region\n2026-01-31,eu\n2026-02-01,eu\n"))
	lake.Apply(`{"alter": {"table": "t", "partition_by": {"keys": "month(day), region"}}}`)
	lake.Apply(rig.AppendText("t", "day,region\n2026-03-05,\n"))

	table := tableT(t, head(t, snapshots.Options{}, lake.Root), describe.Options{WithoutStats: true})
	expect(t, "the partitions", partitionLines(table),
		"2 rows, 2026-01, ?",
		"2 rows, ?, eu",
		"1 rows, 2026-03, NULL")
}

func TestAUnionMatchesColumnsByPosition(t *testing.T) {
	a := testlake.New(t)
	a.Apply(create("t", "id INT, region VARCHAR", "region"), rig.AppendText("t", "id,region\n1,eu\n"))
	b := testlake.New(t) // its columns have other ids
	b.Apply(create("t", "gone INT, id INT, region VARCHAR", "region"), `{"alter": {"table": "t", "drop_column": {"name": "gone"}}}`)
	b.Apply(rig.AppendText("t", "id,region\n2,us\n"))
	union := func() *description.Table {
		return tableT(t, head(t, snapshots.Options{Union: true}, "a="+a.Root, "b="+b.Root), describe.Options{})
	}

	table := union()
	expect(t, "the partitions", partitionLines(table), "1 rows, eu", "1 rows, us")
	expect(t, "the stats", statsLines(table),
		"id: 1 values, 0 nulls, 1 to 1",
		"region: 1 values, 0 nulls, eu to eu",
		"id: 1 values, 0 nulls, 2 to 2",
		"region: 1 values, 0 nulls, us to us")

	b.Apply(`{"alter": {"table": "t", "partition_by": {"keys": "id"}}}`)
	expect(t, "the partitions of roots whose keys differ", partitionLines(union()), "1 rows", "1 rows")
}

func TestAnyRangeOfFilesIsAPartOfTheWhole(t *testing.T) {
	a := testlake.New(t)
	a.Apply(create("t", "id INT", ""), rig.AppendText("t", "id\n1\n"))
	a.Apply(rig.AppendText("t", "id\n2\n"))
	b := testlake.New(t)
	b.Apply(create("t", "id INT", ""))
	c := testlake.New(t)
	c.Apply(create("t", "id INT", ""), rig.AppendText("t", "id\n3\n"))
	c.Apply(rig.AppendText("t", "id\n4\n"))
	point := head(t, snapshots.Options{Union: true}, "a="+a.Root, "b="+b.Root, "c="+c.Root)
	table, err := point.Table(t.Context(), names.Table{Schema: "main", Name: "t"})
	rig.Check(t, err)

	ids := []string{"1", "2", "3", "4"}
	for start := range len(ids) + 1 {
		for end := start; end <= len(ids); end++ {
			files, err := describe.Files(t.Context(), table, start, end, describe.Options{})
			rig.Check(t, err)

			var got []string
			for _, file := range files {
				got = append(got, file.Stats[0].Least.Text)
			}
			expect(t, fmt.Sprint("the files from ", start, " to ", end), got, ids[start:end]...)
		}
	}
}

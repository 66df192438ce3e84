package stage

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/model/partitioning"
	"github.com/rlfs/rlfs/test/rig"
)

func TestSizesOfRowGroupsAndFiles(t *testing.T) {
	const mib = 1 << 20
	for _, c := range []struct {
		name                string
		shape               Shape
		groupRows, fileSize int64
	}{
		{name: "no estimate leaves both to the engine"},
		{name: "short rows", shape: Shape{Rows: 1e6, Bytes: 8 * mib}, groupRows: engine.DefaultGroupRows},
		{name: "16 MiB to a group", shape: Shape{Rows: 100_000, Bytes: 64 * mib}, groupRows: 25_000},
		{name: "very long rows", shape: Shape{Rows: 100, Bytes: 64 * mib}, groupRows: 2048},
		{name: "just one file", shape: Shape{Rows: 80_000, Bytes: TargetSize}, groupRows: 10_000},
		{name: "several files", shape: Shape{Rows: 160_000, Bytes: 2 * TargetSize}, groupRows: 10_000, fileSize: TargetSize},
		{name: "two groups to a small file", shape: Shape{Rows: 80_000, Bytes: 8 * mib, Target: 2 * mib}, groupRows: 10_000, fileSize: 2 * mib},
	} {
		if out := c.shape.output(); out.GroupRows != c.groupRows || out.FileSize != c.fileSize {
			t.Errorf("%s: got groups of %d rows, and files of %d bytes", c.name, out.GroupRows, out.FileSize)
		}
	}
}

func TestSplitGivesEachPartitionItsOwnFile(t *testing.T) {
	x := newFixture(t)
	for _, c := range []struct {
		kind, key, values string
		want              []string
	}{
		{kind: "VARCHAR", key: "k", values: "'a', 'b', 'a', NULL", want: []string{" 1", "a 2", "b 1"}}, // NULL is spelt as nothing
		{kind: "DATE", key: "month(k)", values: "'2024-01-01', '2024-02-01', '2024-01-31'", want: []string{"2024-01 2", "2024-02 1"}},
		// Stats cannot show that these share a bucket, but their file stays all the same.
		{kind: "INT", key: "bucket(1, k)", values: "1, 2", want: []string{"0 2"}},
	} {
		table := x.table("k "+c.kind, c.key)
		in := x.parquet("SELECT unnest([" + c.values + "])::" + c.kind + " AS k")

		files := x.ingest(in, table)
		x.wantPartitions(files, table, c.want...)
		x.duck.Same(x.source(files...), x.source(in.File))
		if len(files) == 1 && !slices.Equal(x.bytesOf(files[0]), x.bytesOf(in.File)) {
			t.Errorf("a file in one partition of %s was rewritten", c.key)
		}
	}

	_, err := x.job.Take(t.Context(), x.parquet("SELECT repeat('x', 300) AS k"), x.table("k VARCHAR", "k"))
	x.wantRefusal(err, "partition")
}

func TestRowsInVeryManyPartitionsAreDealtIntoLots(t *testing.T) {
	x := newFixture(t)
	table := x.table("id BIGINT, k BIGINT", "k")
	shape := ShapeOf(table)
	shape.Rows = 2 * dealFrom
	query := Query{Values: []string{"range", fmt.Sprint("range % ", dealFrom)}, From: fmt.Sprintf("range(%d)", shape.Rows)}

	files, err := x.job.Write(t.Context(), query, shape)
	rig.Check(t, err)
	var want []string
	for k := range dealFrom {
		want = append(want, fmt.Sprintf("%d 2", k))
	}
	slices.Sort(want)
	x.wantPartitions(files, table, want...)
	x.duck.Same(x.source(files...), "(FROM ("+query.sql()+") AS t(id, k))")
}

func TestMergeKeepsTheOrderOfRowsThroughBundles(t *testing.T) {
	x := newFixture(t)
	table := x.table("id BIGINT")
	var files []*File
	for i := range bundleFrom + 1 {
		files = append(files, x.ingest(x.parquet(fmt.Sprintf("SELECT range AS id FROM range(%d, %d)", 3*i, 3*i+3)), table)...)
	}

	source, err := x.job.Source(t.Context(), files)
	rig.Check(t, err)
	if bundles := strings.Count(source, x.job.Scratch.Path); bundles != 1 {
		t.Errorf("%d small files were read as %d", len(files), bundles)
	}

	shape := ShapeOf(table, files...)
	merged, err := x.job.Merge(t.Context(), files, shape)
	rig.Check(t, err)
	x.wantRows(merged, "SELECT range AS id FROM range(51)")

	shape.Order = "id DESC"
	merged, err = x.job.Merge(t.Context(), files, shape)
	rig.Check(t, err)
	x.wantRows(merged, "SELECT 50 - range AS id FROM range(51)")
}

func TestBundleRuns(t *testing.T) {
	small := &File{Size: bundledBelow - 1, FooterSize: bundleFooters / 3}
	large := &File{Size: bundledBelow, FooterSize: 100}

	var got []int
	for _, run := range bundleRuns([]*File{small, small, small, small, large, large, small}) {
		got = append(got, len(run))
	}
	if want := []int{3, 1, 2, 1}; !slices.Equal(got, want) {
		t.Errorf("got runs of %v, want %v", got, want)
	}
}

func TestBandSQL(t *testing.T) {
	for _, c := range []struct {
		query Query
		want  string
	}{
		{query: Query{From: "t"}, want: "SELECT #2, #3 FROM t"},
		{query: Query{Values: []string{"a", "b", "c", "d"}, From: "t JOIN u", Identity: "n"}, want: "SELECT b, c FROM t JOIN u ORDER BY n"},
	} {
		if got := c.query.bandSQL(1, 3); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestWideRowsAreSortedAndPartitionedAcrossBands(t *testing.T) {
	x := newFixture(t)
	// The first column is in one band, and the two that decide a row's place are in the last.
	columns := []string{"first BIGINT"}
	values := []string{"range * 10"}
	for i := range 2 * engine.BandLeaves {
		columns = append(columns, fmt.Sprintf("c%d INT", i))
		values = append(values, fmt.Sprint(i))
	}
	table := x.table(strings.Join(columns, ", ")+", id BIGINT, k BIGINT", "k")
	query := Query{Values: append(values, "range", "range % 2"), From: "range(5)"}

	files, err := x.job.Write(t.Context(), query, Shape{Columns: table.Columns, Partitions: partitioning.KeysOf(table), Order: "id DESC"})
	rig.Check(t, err)
	x.wantPartitions(files, table, "0 3", "1 2")
	const want = "40,1500,4\n20,1500,2\n0,1500,0\n30,1500,3\n10,1500,1"
	if got := x.duck.Text("SELECT first, c1500, id FROM %s", x.source(files...)); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestRowsThatDoNotFitInMemoryAreStillSorted(t *testing.T) {
	x := newFixtureWithMemory(t, 64<<20)
	columns := []string{"id BIGINT"}
	query := Query{Values: []string{"range"}, From: "range(300)"}
	for i := range 16 { // each value has 16 kB, so that the rows come to 77 MB
		columns = append(columns, fmt.Sprintf("c%d VARCHAR", i))
		query.Values = append(query.Values, fmt.Sprintf("repeat(md5((range + %d)::VARCHAR), 500)", i))
	}
	table := x.table(strings.Join(columns, ", "))
	shape := Shape{Columns: table.Columns, Order: "id DESC"}

	err := x.job.Engine.With(t.Context(), func(s *engine.Session) error {
		_, err := x.job.copyTo(t.Context(), s, query.sql(), shape.output())
		return err
	})
	if !errors.Is(err, engine.ErrMemory) {
		t.Fatalf("one query should run out of memory, and gave %v", err)
	}

	files, err := x.job.Write(t.Context(), query, shape)
	rig.Check(t, err)
	got := x.duck.Text("SELECT hash(*COLUMNS(*)) FROM %s", x.source(files...))
	want := x.duck.Text("SELECT hash(*COLUMNS(*)) FROM (%s) ORDER BY range DESC", query.sql())
	if got != want {
		t.Error("the rows or their order differ")
	}
}

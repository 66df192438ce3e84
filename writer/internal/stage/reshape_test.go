package stage

import (
	"slices"
	"testing"

	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/test/rig"
)

func TestEvolveStoresOnlyTheColumnsThatChange(t *testing.T) {
	x := newFixture(t)
	before := x.table("id INT, note VARCHAR")
	file := x.stored("SELECT range::INT AS id, md5(range::VARCHAR) AS note FROM range(5000)", before)
	original := x.chunks(file)

	for _, c := range []struct {
		name, columns, values string
		// kept maps the columns that keep their bytes to their old names.
		kept map[string]string
		// mostNew bounds the new bytes beside the footer.
		mostNew int64
	}{
		{name: "rename", columns: "key INT, text VARCHAR", values: "id AS key, note AS text", kept: map[string]string{"key": "id", "text": "note"}},
		{name: "drop", columns: "id INT", values: "id", kept: map[string]string{"id": "id"}},
		{name: "add", columns: "id INT, note VARCHAR, added INT", values: "*, 7 AS added", kept: map[string]string{"note": "note"}, mostNew: 500},
		{name: "widen", columns: "id BIGINT, note VARCHAR", values: "id::BIGINT AS id, note", kept: map[string]string{"note": "note"}, mostNew: file.Size / 4},
	} {
		t.Log(c.name)
		after := x.table(c.columns).Columns
		if at := schema.Index(after, "added"); at >= 0 {
			after[at].InitialDefault = new("7")
			after[at].Default = new("8")
		}

		files, err := x.job.Evolve(t.Context(), []*File{file}, before.Columns, after)
		rig.Check(t, err)
		x.wantRows(files, "SELECT "+c.values+" FROM "+x.source(file))

		made := x.only(files)
		if added := made.localBytes() - made.FooterSize; added > c.mostNew {
			t.Errorf("it has %d new bytes beside its footer", added)
		}
		chunks := x.chunks(made)
		for name, old := range c.kept {
			if chunks["2 "+name] != original["2 "+old] {
				t.Errorf("column %s has other bytes", name)
			}
		}
	}
}

// An object is rewritten once files hold little of it. A rename must not look as if it had let go of the old footer.
func TestOnlyAnEditThatRemovesDataHoldsLessOfItsObject(t *testing.T) {
	x := newFixture(t)
	before := x.table("id BIGINT, note VARCHAR")
	file := x.stored(threeGroups, before)

	for columns, holdsAll := range map[string]bool{"key BIGINT, note VARCHAR": true, "id BIGINT": false} {
		files, err := x.job.Evolve(t.Context(), []*File{file}, before.Columns, x.table(columns).Columns)
		rig.Check(t, err)
		rig.Check(t, x.job.Store(t.Context(), files))

		held := x.only(files).Record(0).Objects[0].Held
		if (held == file.Size) != holdsAll {
			t.Errorf("as %s, it holds %d of %d bytes", columns, held, file.Size)
		}
	}
}

func TestEvolveKeepsAPartitionOnlyWhileItIsTrue(t *testing.T) {
	x := newFixture(t)
	for _, c := range []struct {
		key, columns string
		want         []string
	}{
		{key: "k", columns: "id INT, k BIGINT", want: []string{"7 1"}},
		{key: "k", columns: "id INT, k DECIMAL(20,2)", want: []string{"7.00 1"}},
		{key: "k", columns: "id INT"},
		{key: "bucket(1, k)", columns: "id INT, k BIGINT", want: []string{"0 1"}},
		{key: "bucket(1, k)", columns: "id INT, k DECIMAL(20,2)"},
	} {
		before := x.table("id INT, k INT", c.key)
		file := x.stored("SELECT 1 AS id, 7 AS k", before)
		files, err := x.job.Evolve(t.Context(), []*File{file}, before.Columns, x.table(c.columns).Columns)
		rig.Check(t, err)

		if c.want != nil {
			x.wantPartitions(files, x.table(c.columns, c.key), c.want...)
		} else if got := x.only(files).Partition; got != nil {
			t.Errorf("by %s, as %s, it is still in %v", c.key, c.columns, got)
		}
	}
}

func TestManyTinyRowGroupsAreRewrittenAsOneInOrder(t *testing.T) {
	x := newFixture(t)
	before := x.table("id INT")
	file := x.stored("SELECT -range::INT AS id FROM range(32 * 2048)", before)
	parsed, err := x.job.labelled(t.Context(), file, before.Columns)
	rig.Check(t, err)

	made, err := x.job.ReshapeInOrder(t.Context(), file, parsed, x.table("id BIGINT").Columns, InitialDefaults)
	rig.Check(t, err)
	x.wantRows([]*File{made}, "SELECT -range AS id FROM range(32 * 2048)")
	if groups := len(x.chunks(made)); groups != 1 {
		t.Errorf("it has %d row groups", groups)
	}
}

func TestHasValues(t *testing.T) {
	x := newFixture(t)
	table := x.table("a INT, b INT, list STRUCT(c INT, d INT)[]")
	file := x.stored("SELECT 1 AS a, NULL::INT AS b, [{c: NULL::INT, d: 1}, NULL] AS list", table)

	var got []string
	for _, leaf := range schema.Leaves(table.Columns...) {
		has, err := x.job.HasValues(t.Context(), file, table.Columns, leaf)
		rig.Check(t, err)
		if has {
			got = append(got, leaf.Column().Name)
		}
	}
	if !slices.Equal(got, []string{"a", "d"}) {
		t.Errorf("got %q", got)
	}
}

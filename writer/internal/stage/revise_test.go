package stage

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/test/assert"
)

// setting is a search that gives a table's last column a value, in the rows that meet a predicate.
func setting(table *schema.Definition, value, predicate string) Search {
	query := func(_ *engine.Session, rows Rows) (string, error) {
		return fmt.Sprintf("SELECT %s, %s FROM %s WHERE %s", rows.Place(), value, rows.SQL, predicate), nil
	}
	last := table.Columns[len(table.Columns)-1:]
	return Search{Reads: func(*schema.Column) bool { return true }, Values: []SearchQuery{{Columns: last, SQL: query}}}
}

func (x *fixture) revise(file *File, table *schema.Definition, value, predicate string) (revision Revision) {
	x.Helper()
	err := x.job.Locate(x.Context(), []*File{file}, table.Columns, setting(table, value, predicate), func(ctx context.Context, _ int, found *Found) (err error) {
		revision, err = x.job.Revise(ctx, file, table, found)
		return err
	})
	assert.NoError(x, err)
	return revision
}

// newChunks lists those of a file's that an earlier one has otherwise.
func (x *fixture) newChunks(earlier, f *File) string {
	before, after := x.chunks(earlier), x.chunks(f)
	maps.DeleteFunc(after, func(place, data string) bool { return before[place] == data })
	return strings.Join(slices.Sorted(maps.Keys(after)), ", ")
}

func TestARevisionStoresOnlyTheChunksThatChange(t *testing.T) {
	x := newFixture(t)
	table := x.table("id BIGINT, note VARCHAR")
	file := x.stored(threeGroups, table)

	revision := x.revise(file, table, "CASE WHEN id = 3000 THEN note ELSE 'new' END", "id IN (7, 3000, 5000)")
	rest := x.only(revision.Rest)
	assert.Equal(t, "the rows changed", revision.Changed, 2)
	assert.Equal(t, "the new chunks", x.newChunks(file, rest), "0 note, 2 note")
	chunks := x.chunks(rest)
	assert.Equal(t, "the new bytes", rest.localBytes(), rest.FooterSize+int64(len(chunks["0 note"])+len(chunks["2 note"])))

	x.wantRows(revision.Rest, "SELECT id, CASE WHEN id IN (7, 5000) THEN 'new' ELSE note END AS note FROM ("+threeGroups+")")
	x.wantRows(revision.Before, "FROM ("+threeGroups+") WHERE id IN (7, 5000)")
	x.wantRows(revision.After, "SELECT unnest([7, 5000])::BIGINT AS id, 'new' AS note")
}

func TestValuesThatAreThereAlreadyMakeNoFile(t *testing.T) {
	x := newFixture(t)
	table := x.table("id BIGINT, ratio DOUBLE")
	file := x.stored("SELECT range AS id, ['nan', '0', NULL][range + 1]::DOUBLE AS ratio FROM range(3)", table)

	same := x.revise(file, table, "ratio", "true")
	assert.Equal(t, "the new files", len(slices.Concat(same.Rest, same.Before, same.After)), 0)
	assert.Equal(t, "the rows that a zero's sign changes", x.revise(file, table, "'-0'::DOUBLE", "id = 1").Changed, 1)
}

func TestARevisionThatBringsANaNDoesNotClaimThereIsNone(t *testing.T) {
	x := newFixture(t)
	table := x.table("id BIGINT, ratio DOUBLE")
	file := x.stored("SELECT range AS id, range / 2 AS ratio FROM range(6144)", table)

	isSaidToLackNaN := func(value string) bool {
		hasNaN, isKnown := knownNaNs(x.only(x.revise(file, table, value, "id = 1").Rest).Stats)[table.Columns[1].Id]
		return isKnown && !hasNaN
	}
	assert.Equal(t, "after a number", isSaidToLackNaN("9::DOUBLE"), true)
	assert.Equal(t, "after a NaN", isSaidToLackNaN("'nan'::DOUBLE"), false)
}

// requiredColumns is a file of the numbers below a count, in columns that Parquet itself keeps from being NULL.
func (x *fixture) requiredColumns(count, groupRows int64) Input {
	numbers := array.NewInt64Builder(memory.DefaultAllocator)
	for n := range count {
		numbers.Append(n)
	}
	values := numbers.NewArray()
	fields := []arrow.Field{{Name: "id", Type: values.DataType()}, {Name: "n", Type: values.DataType()}}
	rows := array.NewTableFromSlice(arrow.NewSchema(fields, nil), [][]arrow.Array{{values}, {values}})

	var file bytes.Buffer
	assert.NoError(x, pqarrow.WriteTable(rows, &file, groupRows, nil, pqarrow.DefaultWriterProps()))
	return x.upload("in.parquet", file.String())
}

func TestAColumnInAnotherWritersFormIsRewrittenOnce(t *testing.T) {
	x := newFixture(t)
	table := x.table("id BIGINT, n BIGINT")
	file := x.only(x.ingest(x.requiredColumns(6144, 2048), table))

	first := x.only(x.revise(file, table, "NULL::BIGINT", "id = 1").Rest)
	assert.Equal(t, "the first time", x.newChunks(file, first), "0 n, 1 n, 2 n")
	second := x.only(x.revise(first, table, "-1::BIGINT", "id = 3000").Rest)
	assert.Equal(t, "the second", x.newChunks(first, second), "1 n")
	x.wantRows([]*File{second}, "SELECT range AS id, CASE range WHEN 1 THEN NULL WHEN 3000 THEN -1 ELSE range END AS n FROM range(6144)")
}

func TestManyTinyRowGroupsAreWrittenAsOne(t *testing.T) {
	x := newFixture(t)
	table := x.table("id BIGINT, n BIGINT")
	file := x.only(x.ingest(x.requiredColumns(600, 2), table))

	rest := x.revise(file, table, "-n", "id % 2 = 1").Rest
	assert.Equal(t, "the chunks", len(x.chunks(x.only(rest))), 2)
	x.duck.Same(x.source(rest...), "(SELECT range AS id, CASE WHEN range % 2 = 1 THEN -range ELSE range END AS n FROM range(600))")
}

func TestASearchNumbersFilesAcrossItsBatches(t *testing.T) {
	x := newFixture(t)
	table := x.table("id BIGINT, n BIGINT")
	files := slices.Repeat([]*File{x.stored("SELECT 0::BIGINT AS id, 0::BIGINT AS n", table)}, batchFiles+2)
	wanted := x.stored("SELECT 1::BIGINT AS id, 0::BIGINT AS n", table)
	files[3] = wanted
	files[batchFiles+1] = wanted

	var mu sync.Mutex
	var positions []int
	assert.NoError(t, x.job.Locate(t.Context(), files, table.Columns, setting(table, "n", "id = 1"), func(_ context.Context, i int, _ *Found) error {
		mu.Lock()
		defer mu.Unlock()
		positions = append(positions, i)
		return nil
	}))
	assert.Equal(t, "the files", fmt.Sprint(positions), fmt.Sprint([]int{3, batchFiles + 1}))
}

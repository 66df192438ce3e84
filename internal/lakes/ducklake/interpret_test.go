package ducklake_test

import (
	"bytes"
	"os"
	"testing"

	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/lakes/description"
	"github.com/rlfs/rlfs/internal/lakes/description/descriptiontest"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/test/assert"
)

// lakeWithFile has a table whose one file is at a path in its folder, and is in bucket 3 if the table has a key.
func lakeWithFile(t *testing.T, columns, partitionBy, path string) *lake {
	table := descriptiontest.Table(t, "t", columns, partitionBy)
	table.Files = []description.File{{Name: path, Rows: 1, Partition: []description.PartitionValue{{Known: true, Value: scalar.IntKey(3)}}}}
	return newLake(t, descriptiontest.Snapshot(table))
}

// interpret reads the lake's one file at the newest snapshot, as if it held a query's rows.
func (l *lake) interpret(query string, options ...string) (lakes.Reading, error) {
	data := assert.Must(os.ReadFile(l.save("rows.parquet", query, options...)))
	parsed := assert.Must(footer.Read(bytes.NewReader(data), int64(len(data))))

	source := l.open()
	return l.pieces(source)[0].File.Interpret(parsed, l.define(source, 1, source.Outline().Versions.Newest()))
}

func TestAFileWithFieldIDsNeedsNoMapping(t *testing.T) {
	l := lakeWithFile(t, "a DOUBLE, b DOUBLE, c DOUBLE", "", "a.parquet")
	l.edit(`DELETE FROM ducklake_file_column_stats;
		INSERT INTO ducklake_file_column_stats (data_file_id, column_id, contains_nan) VALUES (0, 1, true), (0, 2, false), (0, 3, NULL)`)

	reading := assert.Must(l.interpret("SELECT 1e0 AS x", "FIELD_IDS {x: 1}"))
	assert.Equal(t, "the reading", reading, lakes.Reading{HasNaN: map[int64]bool{1: true, 2: false}})
	assert.Equal(t, "the notices", l.notices, nil)
}

func TestAFileWithoutFieldIDsGoesByTheColumnsThatTheTableHadThen(t *testing.T) {
	l := lakeWithFile(t, "dropped INT, b INT, c INT", "", "a.parquet")
	l.addSnapshots(2)
	l.edit("UPDATE ducklake_column SET end_snapshot = 2 WHERE column_name = 'dropped'")

	reading := assert.Must(l.interpret("SELECT 1 AS x, 2 AS y"))
	assert.Equal(t, "the mappings", reading.Mappings, []*lakes.Mapping{{Name: "x", ID: 1}, {Name: "y", ID: 2}})
	assert.Equal(t, "the notices", l.notices, []string{
		"table main.t has files with neither field ids nor a name mapping, whose columns are taken by position",
	})
}

func TestANameMappingNamesColumnsInTheFileAndInItsPath(t *testing.T) {
	l := lakeWithFile(t, "s STRUCT(x INT), region VARCHAR", "", "REGION=north/a.parquet")
	l.edit("UPDATE ducklake_data_file SET mapping_id = 8")
	assert.FailsAs(t, assert.ErrOf(l.interpret("SELECT 1")), fault.ErrInvalid, "its name mapping, 8, is not in the catalog")

	l.edit("INSERT INTO ducklake_name_mapping VALUES (8, 2, 'Region', 3, NULL, true)")
	reading := assert.Must(l.interpret("SELECT 1"))
	assert.Equal(t, "the mappings, which must not be nil", reading.Mappings, []*lakes.Mapping{})
	assert.Equal(t, "the constants", reading.Constants, map[int64]*string{3: new("north")})

	l.edit("INSERT INTO ducklake_name_mapping VALUES (8, 0, 'outer', 1, NULL, false), (8, 1, 'inner', 2, 0, false)")
	reading = assert.Must(l.interpret("SELECT 1"))
	inner := &lakes.Mapping{Name: "inner", ID: 2, Children: []*lakes.Mapping{}}
	assert.Equal(t, "the mappings", reading.Mappings, []*lakes.Mapping{{Name: "outer", ID: 1, Children: []*lakes.Mapping{inner}}})

	l.edit("UPDATE ducklake_data_file SET path = 'a.parquet'")
	assert.FailsAs(t, assert.ErrOf(l.interpret("SELECT 1")), fault.ErrInvalid, "its path lacks the partition Region=")
}

func TestAFileKeepsItsBucketOnlyIfThatIsOursToo(t *testing.T) {
	for _, c := range []struct {
		name, edit string
		want       []int64
	}{
		{name: "an integer", edit: "SELECT 1", want: []int64{3}},
		{name: "a decimal", edit: "UPDATE ducklake_column SET column_type = 'decimal(9,2)'"},
		{name: "no bucket", edit: "UPDATE ducklake_partition_column SET transform = 'identity'"},
		{name: "no number", edit: "UPDATE ducklake_file_partition_value SET partition_value = 'x'"},
		{name: "an older file", edit: "UPDATE ducklake_data_file SET partition_id = NULL"},
	} {
		l := lakeWithFile(t, "id INT", "bucket(4, id)", "a.parquet")
		l.edit(c.edit)

		var got []int64
		for _, bucket := range assert.Must(l.interpret("SELECT 1")).Buckets {
			got = append(got, scalar.Key(bucket.Value).Int())
		}
		assert.Equal(t, c.name, got, c.want)
	}
}

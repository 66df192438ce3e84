package ducklake

import (
	"slices"
	"strconv"

	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/format/hive"
	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/lakes/ducklake/spec"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/partitioning"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
)

// interpret says how the file's columns become the table's.
func (f *dataFile) interpret(parsed *footer.Footer, definition *schema.Definition) (reading lakes.Reading, err error) {
	reading = lakes.Reading{HasNaN: f.hasNaN, Buckets: f.buckets(definition)}
	if f.mapping == nil {
		reading.Mappings, err = f.legacyMappings(parsed)
		return reading, err
	}

	rows := f.source.mappings[*f.mapping]
	if rows == nil {
		return reading, fault.Invalid.Errorf("its name mapping, %d, is not in the catalog", *f.mapping)
	}
	reading.Mappings = storedMappings(rows)
	reading.Constants, err = f.pathValues(rows)
	return reading, err
}

// storedMappings returns those of the columns that are in the file. It never returns nil, which would mean field ids.
func storedMappings(rows []*mappingRow) []*lakes.Mapping {
	mappings := []*lakes.Mapping{}
	for _, row := range rows {
		if !row.isPartition {
			mappings = append(mappings, &lakes.Mapping{Name: row.source, ID: row.target, Children: storedMappings(row.children)})
		}
	}
	return mappings
}

// legacyMappings returns nil, unless the file lacks field ids.
//
// DuckLake takes the columns of such a file by position. It counts the table's present columns, which
// shifts the values once one has been dropped, so we count those that the table had when it took the file.
func (f *dataFile) legacyMappings(parsed *footer.Footer) ([]*lakes.Mapping, error) {
	lacksID := func(c *schema.Column) bool {
		_, has := parsed.FieldID(c)
		return !has
	}
	if !slices.ContainsFunc(parsed.Columns, lacksID) {
		return nil, nil
	}

	then, err := f.source.Define(f.table.id, f.Begin, quietly)
	if err != nil {
		return nil, err
	}
	last := f.table.names[len(f.table.names)-1]
	f.source.access.Notice("table %s has files with neither field ids nor a name mapping, whose columns are taken by position",
		f.source.fullName(last.schema, last.name))

	mappings := lakes.MapByName(then.Columns[:min(len(then.Columns), len(parsed.Columns))])
	for i, mapping := range mappings {
		mapping.Name = parsed.Columns[i].Name
	}
	return mappings, nil
}

// pathValues returns, by id, the columns that a mapping takes from the file's Hive path.
func (f *dataFile) pathValues(rows []*mappingRow) (map[int64]*string, error) {
	inPath := map[string]*string{}
	for _, constant := range hive.Constants(f.file.Location.String()) {
		inPath[names.Fold(constant.Column)] = constant.Value
	}

	values := map[int64]*string{}
	for _, row := range rows {
		if !row.isPartition {
			continue
		}
		value, found := inPath[names.Fold(row.source)]
		if !found {
			return nil, fault.Invalid.Errorf("its path lacks the partition %s= that its mapping names", row.source)
		}
		values[row.target] = value
	}
	return values, nil
}

func (f *dataFile) buckets(definition *schema.Definition) (values []*records.PartitionValue) {
	for i, key := range f.keys() {
		ours := key.convert(definition.Columns)
		text := f.partition[i]
		if ours.GetTransform() != partitioning.Bucket || text == nil {
			continue
		}
		if !spec.HashesAlike(schema.ByID(definition.Columns, key.column).Column()) {
			continue
		}

		number, err := strconv.ParseInt(*text, 10, 32)
		if err != nil { // the file then counts as being in any bucket
			continue
		}
		values = append(values, &records.PartitionValue{Key: ours, Value: scalar.IntKey(number)})
	}
	return values
}

// keys returns those that the file was partitioned by.
func (f *dataFile) keys() []keyRow {
	if f.partitioning == nil {
		return nil
	}
	for _, p := range f.table.partitionings {
		if p.id == *f.partitioning {
			return p.keys
		}
	}
	return nil
}

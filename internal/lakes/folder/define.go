package folder

import (
	"iter"

	"google.golang.org/protobuf/proto"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/format/hive"
	"github.com/rlfs/rlfs/internal/format/rows"
	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// define returns the table that holds the rows of some files. If it has strays, those are two files with no column in common.
func define(files []readFile) (definition *schema.Definition, strays []readFile, _ error) {
	var columns []*schema.Column
	for f := range firstOfEachShape(files) {
		united := schema.Unify(columns, f.shape.columns, false)
		sharesNothing := len(columns) > 0 && len(united) == len(columns)+len(f.shape.columns)
		if sharesNothing {
			strays = []readFile{files[0], f}
		}
		columns = united

		if len(columns) > schema.MaxColumns {
			return nil, nil, schema.Check(columns)
		}
	}

	keys := hive.KeysOf(files, func(f readFile) []*api.Constant { return f.constants })
	columns = withKeys(columns, keys)
	if err := schema.Check(columns); err != nil {
		return nil, nil, err
	}
	if err := checkFit(files, columns); err != nil {
		return nil, nil, err
	}

	definition = lakes.NumberByName(columns, nil)
	definition.PartitionBy, _ = hive.PartitionBy(keys, columns)
	return definition, strays, nil
}

func firstOfEachShape(files []readFile) iter.Seq[readFile] {
	return func(yield func(readFile) bool) {
		seen := map[*shape]bool{}
		for _, f := range files {
			if !seen[f.shape] && !yield(f) {
				return
			}
			seen[f.shape] = true
		}
	}
}

// withKeys returns copies of the files' own columns and then those that only their paths give, in types that a table can have.
func withKeys(own []*schema.Column, keys []*hive.Key) []*schema.Column {
	columns := cloneAll(own)
	schema.TypeUnknown(columns, schema.Int32) // what DuckDB makes of Parquet's type for nothing but NULL

	for _, key := range keys {
		if key.IsColumn() && schema.Index(columns, key.Name) < 0 {
			column := rows.InferKey(key.Name, key.Values, rows.Options{})
			column.Name = key.Name
			columns = append(columns, column)
		}
	}
	schema.TypeUnknown(columns, schema.Varchar)
	return schema.NewDefinition(columns).Columns
}

func cloneAll(columns []*schema.Column) []*schema.Column {
	return proto.CloneOf(&schema.Definition{Columns: columns}).Columns
}

// checkFit refuses files whose columns no one table can hold.
func checkFit(files []readFile, table []*schema.Column) error {
	for f := range firstOfEachShape(files) {
		path, tables := f.shape.misfit(table)
		if path == nil {
			continue
		}
		return fault.Invalid.Errorf("column %s is %s in %s but %s in %s, and no type holds both; rewrite one of them, or move it out of the folder",
			path, schema.TypeSQL(tables), fileWith(files, path, tables).location, schema.TypeSQL(path.Column()), f.location)
	}
	return nil
}

// fileWith returns a file that has given one of the table's columns its type.
func fileWith(files []readFile, path schema.Path, tables *schema.Column) readFile {
	for f := range firstOfEachShape(files) {
		found, err := schema.Descend(f.shape.columns, path.Names())
		if err != nil || found.Column().Untyped {
			continue
		}
		if schema.FamilyOf(found.Column()) == schema.FamilyOf(tables) && f.shape.fits(found.Column(), tables) {
			return f
		}
	}
	return files[0]
}

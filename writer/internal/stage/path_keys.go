package stage

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/format/rows"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/partitioning"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
)

// pathKey is a key=value folder in an input's path, as one of a table's columns.
type pathKey struct {
	*api.Constant
	column *schema.Column
	// value is nil for NULL. If unfit is set, the column cannot hold the value.
	value scalar.Key
	unfit error
}

func (k pathKey) String() string {
	if k.Value == nil {
		return k.Column + "=" + names.HiveNull
	}
	return k.Column + "=" + names.Abbreviate(*k.Value)
}

// text is the value as scalar.ParseValue reads it. An unfit one fails there, if a row needs it.
func (k pathKey) text() *string {
	switch {
	case k.unfit != nil:
		return k.Value
	case k.value == nil:
		return nil
	}
	return new(scalar.Format(k.column, k.value))
}

// pathKeys matches the keys in an input's path with a table's columns. Of two with one name, the inner counts.
func (j *Job) pathKeys(in Input, columns []*schema.Column) (keys []pathKey, err error) {
	positions := map[*schema.Column]int{}
	for _, constant := range in.Constants {
		at := schema.Index(columns, constant.Column)
		if at < 0 {
			if err := j.passOver(constant, columns); err != nil {
				return nil, err
			}
			continue
		}

		key := readKey(constant, columns[at], in.Options)
		outer, isRepeated := positions[key.column]
		if !isRepeated {
			positions[key.column] = len(keys)
			keys = append(keys, key)
			continue
		}
		if keys[outer].GetValue() != key.GetValue() {
			j.Notice("%s: its path has both %s and %s; the second counts", in.Name, keys[outer], key)
		}
		keys[outer] = key
	}
	return keys, nil
}

func readKey(constant *api.Constant, column *schema.Column, options rows.Options) pathKey {
	key := pathKey{Constant: constant, column: column}
	switch {
	case constant.Value == nil: // NULL fits any type
	case schema.IsNested(column):
		key.unfit = errors.New("a path cannot give a value of type " + schema.TypeSQL(column))
	default:
		key.value, key.unfit = rows.KeyValue(column, *constant.Value, options)
	}
	return key
}

// passOver deals with a key that is not among a table's columns.
func (j *Job) passOver(constant *api.Constant, columns []*schema.Column) error {
	switch constant.Scope {
	case api.KeyScope_KEY_SCOPE_INNER:
		return fault.Invalid.Errorf("its path has the key %s, and the table has no such column (it has %s); "+
			"pass ‹add_columns› to keep it, or ‹no_path_keys› to leave it out", names.Abbreviate(constant.Column), schema.NameList(columns))
	case api.KeyScope_KEY_SCOPE_PARENT:
		j.Notice("the key %s in the path is left out, since the table has no such column; ‹add_columns› would keep it", names.Abbreviate(constant.Column))
	default: // a folder far up is seldom meant as a column
	}
	return nil
}

// blameKey puts an error down to the path, if it is that of a key's value which a row needed.
func blameKey(err error, keys []pathKey) error {
	for _, key := range keys {
		if key.unfit != nil && fault.Invalid.Is(err) && mentions(err, key) {
			return fault.Invalid.Errorf("its path has %s, but %w; rename the folder, or pass ‹no_path_keys›", key, key.unfit)
		}
	}
	return err
}

// mentions reports whether an error is about a key's value in its column.
func mentions(err error, key pathKey) bool {
	return strings.Contains(err.Error(), fmt.Sprintf("column %s: %q", key.column.Name, names.Abbreviate(key.GetValue())))
}

// remarkOnKey tells the user if a key has lost something, or if the input's own values are others.
func (j *Job) remarkOnKey(ctx context.Context, in Input, key pathKey, intake Intake, columns []*schema.Column) error {
	if !intake.Given.ByItself[key.column.Id] {
		j.remarkOnFilling(in, key)
		return nil
	}

	var differing int64
	for _, f := range intake.Files {
		count, err := j.countDiffering(ctx, f, key, columns)
		if err != nil {
			return err
		}
		differing += count
	}
	if differing > 0 {
		j.Notice("%s: its path says %s, but %d of its rows have another %s; the file's own values are kept", in.Name, key, differing, key.column.Name)
	}
	return nil
}

// remarkOnFilling is remarkOnKey for a key that has filled a column which the input lacks.
func (j *Job) remarkOnFilling(in Input, key pathKey) {
	if in.PatchKey != nil && key.Scope == api.KeyScope_KEY_SCOPE_ANCESTOR {
		j.Notice("%s, far up in the path, sets the column %s of the rows that are updated too; ‹no_path_keys› would keep their values",
			key, key.column.Name)
	}
	if rows.LosesZeros(key.column, key.GetValue()) {
		j.Notice("%s in the path loses its leading zeros, since the column is %s", key, schema.TypeSQL(key.column))
	}
	if rows.AssumesUTC(key.column, key.GetValue(), in.Options) {
		j.Notice("the times under %s= in the path have no offset, and are taken as UTC; ‹time_zone› says otherwise", key.Column)
	}
}

// countDiffering reads the column only if the stats do not show that every row has the key's value.
func (j *Job) countDiffering(ctx context.Context, f *File, key pathKey, columns []*schema.Column) (int64, error) {
	if key.unfit != nil {
		return f.Rows, nil
	}

	byValue := partitioning.Key{PartitionKey: &records.PartitionKey{Transform: partitioning.Identity}, Column: key.column}
	only, isUniform := byValue.FromStats(scalar.StatsOf(f.Stats, key.column.Id), f.Rows)
	isKeysValue := (only == nil) == (key.value == nil) && bytes.Equal(only, key.value) // an empty text is not NULL
	if isUniform && isKeysValue {
		return 0, nil
	}

	differs := names.Identifier(key.column.Name) + " IS DISTINCT FROM " + schema.DefaultSQL(key.column, key.text())
	return j.Count(ctx, f, columns, Selector{
		Reads: func(c *schema.Column) bool { return c == key.column },
		Pick: func(_ *engine.Session, rows, number string) (string, error) {
			return "SELECT " + number + " FROM " + rows + " WHERE " + differs, nil
		},
	})
}

package hive

import (
	"slices"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/partitioning"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/records"
)

// Key is one key of the key=value folders in the paths of some files.
type Key struct {
	Name string
	// Scope says how far up in the paths the key stands. Where they differ, the lowest place counts.
	Scope api.KeyScope
	// Values has those that are not NULL, each once.
	Values []string
	// InEveryPath is set if no file lacks the key.
	InEveryPath bool

	hasNull bool
	files   int
}

// IsColumn reports whether a new table is to have the key.
func (k *Key) IsColumn() bool {
	distinct := len(k.Values)
	if k.hasNull {
		distinct++
	}
	return k.Scope != api.KeyScope_KEY_SCOPE_ANCESTOR || distinct > 1
}

// KeysOf returns the keys of some files, in the order in which they first appear.
func KeysOf[F any](files []F, constantsOf func(F) []*api.Constant) (keys []*Key) {
	type pair struct{ key, value string }
	byName := map[string]*Key{}
	seen := map[pair]bool{}

	for _, f := range files {
		for _, constant := range Innermost(constantsOf(f)) {
			name := names.Fold(constant.Column)
			if byName[name] == nil {
				byName[name] = &Key{Name: constant.Column, Scope: constant.Scope}
				keys = append(keys, byName[name])
			}

			key := byName[name]
			key.files++
			key.InEveryPath = key.files == len(files)
			key.Scope = min(key.Scope, constant.Scope)
			key.hasNull = key.hasNull || constant.Value == nil
			if constant.Value != nil && !seen[pair{name, *constant.Value}] {
				seen[pair{name, *constant.Value}] = true
				key.Values = append(key.Values, *constant.Value)
			}
		}
	}
	return keys
}

// Innermost leaves out the constants whose key comes again further in.
func Innermost(constants []*api.Constant) (kept []*api.Constant) {
	for i, constant := range constants {
		sameKey := func(other *api.Constant) bool { return names.Fold(other.Column) == names.Fold(constant.Column) }
		if !slices.ContainsFunc(constants[i+1:], sameKey) {
			kept = append(kept, constant)
		}
	}
	return kept
}

// PartitionBy returns the partitioning of a new table by the keys that every file's path has, and their columns' names.
func PartitionBy(keys []*Key, columns []*schema.Column) (partitions []*records.PartitionKey, columnNames []string) {
	for _, key := range keys {
		at := schema.Index(columns, key.Name)
		if at < 0 || !key.InEveryPath || !key.IsColumn() {
			continue
		}

		column := columns[at]
		partition := &records.PartitionKey{ColumnId: column.Id, Transform: partitioning.Identity}
		if partitioning.Check(partition, column) == nil {
			partitions = append(partitions, partition)
			columnNames = append(columnNames, column.Name)
		}
	}
	return partitions, columnNames
}

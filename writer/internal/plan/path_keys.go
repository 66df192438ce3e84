package plan

import (
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/format/rows"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/partitioning"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

// pathKey is one key of the key=value folders in the paths of a mutation's files.
type pathKey struct {
	name string
	// scope says how far up in the paths the key stands. Where they differ, the lowest place counts.
	scope api.KeyScope
	// values has those that are not NULL, each once.
	values  []string
	hasNull bool
	// files counts those that have the key.
	files int
}

// isColumn reports whether a new table is to have the key.
func (k *pathKey) isColumn() bool {
	distinct := len(k.values)
	if k.hasNull {
		distinct++
	}
	return k.scope != api.KeyScope_KEY_SCOPE_ANCESTOR || distinct > 1
}

// pathKeysOf returns the keys in the order in which they first appear.
func pathKeysOf(files []input) (keys []*pathKey) {
	type pair struct{ key, value string }
	byName := map[string]*pathKey{}
	seen := map[pair]bool{}

	for _, f := range files {
		for _, constant := range innermost(f.Constants) {
			name := names.Fold(constant.Column)
			if byName[name] == nil {
				byName[name] = &pathKey{name: constant.Column, scope: constant.Scope}
				keys = append(keys, byName[name])
			}

			key := byName[name]
			key.files++
			key.scope = min(key.scope, constant.Scope)
			key.hasNull = key.hasNull || constant.Value == nil
			if constant.Value != nil && !seen[pair{name, *constant.Value}] {
				seen[pair{name, *constant.Value}] = true
				key.values = append(key.values, *constant.Value)
			}
		}
	}
	return keys
}

// innermost leaves out the constants whose key comes again further in.
func innermost(constants []*api.Constant) (kept []*api.Constant) {
	for i, constant := range constants {
		sameKey := func(other *api.Constant) bool { return names.Fold(other.Column) == names.Fold(constant.Column) }
		if !slices.ContainsFunc(constants[i+1:], sameKey) {
			kept = append(kept, constant)
		}
	}
	return kept
}

// withPathKeys adds to the files' own columns those that their paths give.
func (p *Plan) withPathKeys(columns []*schema.Column, files []input, known []*schema.Column) []*schema.Column {
	options := files[0].Options
	for _, key := range pathKeysOf(files) {
		if schema.Index(columns, key.name) >= 0 {
			continue
		}
		isNew := schema.Index(known, key.name) < 0
		if isNew && !key.isColumn() && !options.NamesType(key.name) {
			p.job.Notice("the key %s stands far up in the path, and is the same for every file, so it does not become a column; ‹type› %[1]s=VARCHAR would keep it", key.name)
			continue
		}
		if isNew && key.scope != api.KeyScope_KEY_SCOPE_INNER {
			p.job.Notice("the column %s comes from a key=value folder in the path; ‹no_path_keys› would leave it out", key.name)
		}

		column := rows.InferKey(key.name, key.values, options)
		column.Name = key.name
		columns = append(columns, column)
	}
	return columns
}

// partitionAsFolders partitions a new table by the keys that every file's path has.
func (p *Plan) partitionAsFolders(t *table, files []input) {
	definition := proto.CloneOf(t.definition)
	var keyNames []string
	for _, key := range pathKeysOf(files) {
		at := schema.Index(definition.Columns, key.name)
		if at < 0 || key.files < len(files) || !key.isColumn() {
			continue
		}

		column := definition.Columns[at]
		partition := &records.PartitionKey{ColumnId: column.Id, Transform: partitioning.Identity}
		if partitioning.Check(partition, column) == nil {
			definition.PartitionBy = append(definition.PartitionBy, partition)
			keyNames = append(keyNames, column.Name)
		}
	}

	if len(keyNames) > 0 {
		t.definition = definition
		p.job.Notice("table %s is partitioned by %s, as its folders are; rlfs alter partition-by changes that", t.name, strings.Join(keyNames, ", "))
	}
}

// remarkOnMissingKeys tells of files that have no value for a column that others' paths give.
func (p *Plan) remarkOnMissingKeys(t *table, files []input, intakes []stage.Intake) {
	for _, key := range pathKeysOf(files) {
		at := schema.Index(t.definition.Columns, key.name)
		if at < 0 || key.files == len(files) {
			continue
		}

		for i, intake := range intakes {
			if len(intake.Files) > 0 && !intake.Given.BySome[t.definition.Columns[at].Id] {
				p.job.Notice("%s has no %s= in its path, as other files do, and no such column; its rows get none", files[i].Name, key.name)
			}
		}
	}
}

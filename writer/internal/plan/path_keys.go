package plan

import (
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/format/hive"
	"github.com/rlfs/rlfs/internal/format/rows"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

func pathKeysOf(files []input) []*hive.Key {
	return hive.KeysOf(files, func(f input) []*api.Constant { return f.Constants })
}

// withPathKeys adds to the files' own columns those that their paths give.
func (p *Plan) withPathKeys(columns []*schema.Column, files []input, known []*schema.Column) []*schema.Column {
	options := files[0].Options
	for _, key := range pathKeysOf(files) {
		if schema.Index(columns, key.Name) >= 0 {
			continue
		}
		isNew := schema.Index(known, key.Name) < 0
		if isNew && !key.IsColumn() && !options.NamesType(key.Name) {
			p.job.Notice("the key %s stands far up in the path, and is the same for every file, so it does not become a column; ‹type› %[1]s=VARCHAR would keep it", key.Name)
			continue
		}
		if isNew && key.Scope != api.KeyScope_KEY_SCOPE_INNER {
			p.job.Notice("the column %s comes from a key=value folder in the path; ‹no_path_keys› would leave it out", key.Name)
		}

		column := rows.InferKey(key.Name, key.Values, options)
		column.Name = key.Name
		columns = append(columns, column)
	}
	return columns
}

// partitionAsFolders partitions a new table by the keys that every file's path has.
func (p *Plan) partitionAsFolders(t *table, files []input) {
	partitions, keyNames := hive.PartitionBy(pathKeysOf(files), t.definition.Columns)
	if len(partitions) == 0 {
		return
	}

	t.definition = proto.CloneOf(t.definition)
	t.definition.PartitionBy = partitions
	p.job.Notice("table %s is partitioned by %s, as its folders are; rlfs alter partition-by changes that", t.name, strings.Join(keyNames, ", "))
}

// remarkOnMissingKeys tells of files that have no value for a column that others' paths give.
func (p *Plan) remarkOnMissingKeys(t *table, files []input, intakes []stage.Intake) {
	for _, key := range pathKeysOf(files) {
		at := schema.Index(t.definition.Columns, key.Name)
		if at < 0 || key.InEveryPath {
			continue
		}

		for i, intake := range intakes {
			if len(intake.Files) > 0 && !intake.Given.BySome[t.definition.Columns[at].Id] {
				p.job.Notice("%s has no %s= in its path, as other files do, and no such column; its rows get none", files[i].Name, key.Name)
			}
		}
	}
}

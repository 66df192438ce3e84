package importer

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

// keyCopy is a file of keys, as read with the columns that a text spells.
type keyCopy struct {
	file    *lakes.File
	columns string
}

// spellKeys is equal for columns that are read alike.
func spellKeys(columns []*schema.Column) string {
	var text []byte
	for path := range schema.All(columns) {
		c := path.Column()
		text = fmt.Appendf(text, "%d %d %q %s %t %q,", len(path), c.Id, c.Name, schema.TypeSQL(c), c.InitialDefault != nil, c.GetInitialDefault())
	}
	return string(text)
}

// groupKeys puts together those that have the same columns, so that a file is compared with all of them at once.
func groupKeys(all []lakes.Keys) (groups [][]lakes.Keys) {
	places := map[string]int{}
	for _, keys := range all {
		columns := spellKeys(keys.Columns)
		at, isKnown := places[columns]
		if !isKnown {
			at = len(groups)
			places[columns] = at
			groups = append(groups, nil)
		}
		groups[at] = append(groups[at], keys)
	}
	return groups
}

// byKeys returns a query for the positions of the rows of a file that some keys, all of the same columns, delete.
// It is empty if there are no keys.
func (b builder) byKeys(ctx context.Context, file *lakes.File, alike []lakes.Keys) (string, error) {
	gone, err := b.files.copyKeys(ctx, alike)
	if err != nil || len(gone) == 0 {
		return "", err
	}
	columns := alike[0].Columns
	rows, err := b.copyColumns(ctx, file, b.files.fetched[file], columns)
	if err != nil {
		return "", err
	}

	var matches []string
	for i, c := range columns {
		matches = appendMatches(matches, c, "kept."+footer.SubsetName(i), "gone."+footer.SubsetName(i))
	}
	return fmt.Sprintf("SELECT position FROM (SELECT file_row_number AS position, * FROM %s) AS kept SEMI JOIN %s AS gone ON %s",
		engine.ReadSQL([]string{rows}), engine.ReadSQL(gone), strings.Join(matches, " AND ")), nil
}

// appendMatches compares a struct field by field, so that one that is NULL equals one whose fields are.
func appendMatches(matches []string, c *schema.Column, kept, gone string) []string {
	if c.Kind != schema.Struct {
		return append(matches, kept+" IS NOT DISTINCT FROM "+gone)
	}
	for i, field := range c.Children {
		matches = appendMatches(matches, field, engine.FieldSQL(kept, i), engine.FieldSQL(gone, i))
	}
	return matches
}

// copyKeys returns the paths of local copies of those files of keys that have any rows.
// Each is made once, however many data files it applies to.
func (f *sourceFiles) copyKeys(ctx context.Context, alike []lakes.Keys) ([]string, error) {
	columns := spellKeys(alike[0].Columns)
	paths := make([]string, len(alike))
	err := stage.Parallel(ctx, lakes.ParallelRequests, len(alike), func(ctx context.Context, i int) (err error) {
		keys := alike[i]
		paths[i], err = f.keyCopies.Load(ctx, keyCopy{file: keys.File, columns: columns}, func() (string, int64, error) {
			path, err := f.copyKeysAfresh(ctx, keys)
			return path, 0, err
		})
		return err
	})
	return slices.DeleteFunc(paths, func(path string) bool { return path == "" }), err
}

func (f *sourceFiles) copyKeysAfresh(ctx context.Context, keys lakes.Keys) (string, error) {
	pinned, err := f.pin(ctx, keys.File)
	if err != nil {
		return "", err
	}
	path, err := builder{scope: f.job, files: f}.copyColumns(ctx, keys.File, pinned.File, keys.Columns)
	if err != nil {
		return "", fmt.Errorf("%s: %w", keys.File.Location, err)
	}
	return path, nil
}

// copyColumns returns the path of a local file with some columns of a source's file, which are named by
// footer.SubsetName. It is empty for a file of no rows.
func (b builder) copyColumns(ctx context.Context, file *lakes.File, stored *stage.File, columns []*schema.Column) (string, error) {
	narrow, err := b.conform(ctx, file, stored, &schema.Definition{Columns: columns})
	if err != nil || narrow == nil {
		return "", err
	}
	parsed, err := b.scope.Footer(ctx, narrow)
	if err != nil {
		return "", err
	}
	return b.scope.Subset(ctx, narrow, parsed, parsed.Groups, parsed.Columns)
}

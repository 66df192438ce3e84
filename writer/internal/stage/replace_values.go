package stage

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// changes are new values for some rows of a file. They come in bands of columns, since the engine is slow on very many.
type changes []changeBand

// changeBand is a table that has a row's number, n, whether it moves to another partition, and for each column a new value and
// a flag that says whether that differs. It has only the rows in which one does.
type changeBand struct {
	columns []*schema.Column
	table   string
}

func valueName(position int) string { return fmt.Sprint("v", position) }
func flagName(position int) string  { return fmt.Sprint("d", position) }

// rowsSQL is a query for n and moves, in which a row may come more than once.
func (all changes) rowsSQL() string {
	queries := make([]string, len(all))
	for i, b := range all {
		queries[i] = "SELECT n, moves FROM " + b.table
	}
	return strings.Join(queries, " UNION ALL ")
}

func (all changes) has(column int64) bool {
	isIt := func(c *schema.Column) bool { return c.Id == column }
	return slices.ContainsFunc(all, func(b changeBand) bool { return slices.ContainsFunc(b.columns, isIt) })
}

// newValueSQL is the value of a band's column, where the band has an alias.
func newValueSQL(alias string, position int, old string) string {
	return fmt.Sprintf("CASE WHEN %[1]s.%[2]s THEN %[1]s.%[3]s ELSE %[4]s END", alias, flagName(position), valueName(position), old)
}

// replacing is the work of giving one file new values.
type replacing struct {
	*Job
	file    *File
	parsed  *footer.Footer
	groups  groupList
	columns []*schema.Column
	changes changes
}

// patch is some columns of one band, in one row group, that are written again.
type patch struct {
	group int
	band  changeBand
	// positions are the columns' in the band.
	positions []int

	file   *File
	parsed *footer.Footer
}

func (p *patch) columns() (columns []*schema.Column) {
	for _, at := range p.positions {
		columns = append(columns, p.band.columns[at])
	}
	return columns
}

// replaceValues keeps every chunk in which no value changes, unless the file's row groups are too large or too many for that.
func (j *Job) replaceValues(ctx context.Context, f *File, columns []*schema.Column, changes changes) ([]*File, error) {
	parsed, err := j.labelled(ctx, f, columns)
	if err != nil {
		return nil, err
	}
	r := &replacing{Job: j, file: f, parsed: parsed, groups: allOf(parsed), columns: columns, changes: changes}
	patches, err := r.findPatches(ctx)
	if err != nil {
		return nil, err
	}

	const manyPatches, tinyGroup = 256, 4096
	if len(patches) > manyPatches && f.Rows/int64(len(parsed.Groups)) < tinyGroup {
		return r.rewrite(ctx)
	}
	patches, err = r.writePatches(ctx, patches)
	if errors.Is(err, engine.ErrMemory) {
		return r.rewrite(ctx)
	}
	if err != nil {
		return nil, err
	}

	patched, err := r.applyPatches(patches)
	if err != nil {
		return nil, err
	}
	return []*File{patched}, nil
}

// findPatches asks which columns change in each row group.
func (r *replacing) findPatches(ctx context.Context) (patches []*patch, err error) {
	err = r.Engine.With(ctx, func(s *engine.Session) error {
		patches = nil
		for _, b := range r.changes {
			flags := make([]string, len(b.columns))
			for i := range flags {
				flags[i] = "bool_or(" + flagName(i) + ")::INTEGER"
			}
			query := fmt.Sprintf("SELECT g, concat(%s) FROM %s ASOF JOIN %s ON n >= first_row GROUP BY g", strings.Join(flags, ", "), b.table, r.groups.tableSQL())

			var group int
			var digits string
			err := s.Each(query, nil, []any{&group, &digits}, func() error {
				patches = append(patches, &patch{group: group, band: b, positions: positionsOfOnes(digits)})
				return nil
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
	return patches, err
}

func positionsOfOnes(digits string) (positions []int) {
	for at, digit := range digits {
		if digit == '1' {
			positions = append(positions, at)
		}
	}
	return positions
}

// writePatches returns the patches, with those that they have made necessary.
func (r *replacing) writePatches(ctx context.Context, patches []*patch) ([]*patch, error) {
	write := func(some []*patch) error {
		return Parallel(ctx, parallelWrites, len(some), func(ctx context.Context, i int) error { return r.writePatch(ctx, some[i]) })
	}
	if err := write(patches); err != nil {
		return nil, err
	}

	more := r.patchesForOneForm(patches)
	if err := write(more); err != nil {
		return nil, err
	}
	return append(patches, more...), nil
}

func (r *replacing) writePatch(ctx context.Context, p *patch) error {
	group := r.parsed.Groups[p.group]
	columns := p.columns()
	path, err := r.Subset(ctx, r.file, r.parsed, []footer.Group{group}, counterparts(r.parsed, columns))
	if err != nil {
		return err
	}
	defer os.Remove(path)

	values := make([]string, len(columns))
	for i, at := range p.positions {
		values[i] = newValueSQL("new", at, "old."+footer.SubsetName(i))
	}
	const patched = `SELECT %[1]s FROM %[2]s AS old
		LEFT JOIN (FROM %[3]s WHERE n >= %[4]d AND n < %[5]d) AS new ON new.n = old.file_row_number + %[4]d
		ORDER BY old.file_row_number`
	first := r.groups.firstRows[p.group]
	query := fmt.Sprintf(patched, strings.Join(values, ", "), readSQL(path), p.band.table, first, first+group.Rows)

	return r.Engine.With(ctx, func(s *engine.Session) (err error) {
		p.file, p.parsed, err = r.writeOneGroup(ctx, s, query, columns, group.Rows)
		return err
	})
}

// patchesForOneForm covers the other row groups of each column that the file's writer stored in another form than the
// engine does, since a file has one schema. The column then has the engine's form, so this is needed only once.
func (r *replacing) patchesForOneForm(written []*patch) (more []*patch) {
	for _, b := range r.changes {
		for at, column := range b.columns {
			isPatched := map[int]bool{}
			mixes := true
			for _, p := range written {
				if p.band.table == b.table && slices.Contains(p.positions, at) {
					isPatched[p.group] = true
					mixes = mixes && r.parsed.Mixes(p.parsed, column)
				}
			}

			for g := range r.parsed.Groups {
				if !mixes && !isPatched[g] {
					more = append(more, &patch{group: g, band: b, positions: []int{at}})
				}
			}
		}
	}
	return more
}

func (r *replacing) applyPatches(patches []*patch) (*File, error) {
	edit := footer.Edit{From: r.parsed, Groups: r.parsed.Groups, Columns: r.columns, Replacements: map[int][]*footer.Footer{}}
	sources := filesByFooter{r.parsed: r.file}
	whetherNaN := knownNaNs(r.file.Stats)
	for _, p := range patches {
		edit.Replacements[p.group] = append(edit.Replacements[p.group], p.parsed)
		sources[p.parsed] = p.file

		// A column is still known to have no NaN if neither the file nor a patch has one.
		inPatch := knownNaNs(p.file.Stats)
		for _, leaf := range schema.Leaves(p.columns()...) {
			id := leaf.Column().Id
			patchHasNaN, isKnown := inPatch[id]
			if !isKnown || patchHasNaN || whetherNaN[id] {
				delete(whetherNaN, id)
			}
		}
	}

	segments, parsed, err := edit.Apply()
	if err != nil {
		return nil, err
	}
	made, err := r.join(segments, sources)
	if err != nil {
		return nil, err
	}
	return made.described(parsed, whetherNaN), nil
}

// rewrite writes every column again.
func (r *replacing) rewrite(ctx context.Context) ([]*File, error) {
	path, err := r.Subset(ctx, r.file, r.parsed, r.parsed.Groups, r.parsed.Columns)
	if err != nil {
		return nil, err
	}

	query := Query{From: readSQL(path) + " AS old", Identity: "old.file_row_number"}
	for i := range r.columns {
		query.Values = append(query.Values, "old."+footer.SubsetName(i))
	}
	for i, b := range r.changes {
		alias := fmt.Sprint("band", i)
		query.From += fmt.Sprintf(" LEFT JOIN %s AS %[2]s ON %[2]s.n = old.file_row_number", b.table, alias)
		for at, column := range b.columns {
			position := slices.Index(r.columns, column)
			query.Values[position] = newValueSQL(alias, at, query.Values[position])
		}
	}
	return r.Write(ctx, query, Shape{Columns: r.columns, Rows: r.file.Rows, Bytes: r.file.Size})
}

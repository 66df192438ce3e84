package stage

import (
	"cmp"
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

// piecewise writes rows that are too wide or too long for the engine to take whole.
//
// The engine holds 2,048 values of every column at each step of a query, and a sort holds far more. So the
// rows are first spooled to disk in bands, each of some columns. Each band is sorted by itself, by ranks
// that all share. Then each row group is written a band at a time, and the footers are stitched together.
// Whichever step runs out of memory is halved, and tried again.
type piecewise struct {
	*Job
	session *engine.Session
	shape   Shape
	bands   []band
	// rows counts them all, and groupRows is how many go in a row group.
	rows, groupRows int64
}

// band is some of the columns, for all rows.
type band struct {
	columns []*schema.Column
	paths   []string
	// firstRows has the number of each file's first row, and then that of all rows.
	firstRows []int64
}

// writePiecewise is copyTo for rows that do not fit in memory whole.
func (j *Job) writePiecewise(ctx context.Context, s *engine.Session, query Query, shape Shape) ([]string, error) {
	p := &piecewise{Job: j, session: s, shape: shape}
	err := p.spool(query, 0, len(shape.Columns))
	if err != nil {
		return nil, err
	}
	err = s.Row("SELECT count(*) FROM "+engine.ReadSQL(p.bands[0].paths), &p.rows)
	if err != nil || p.rows == 0 {
		return nil, err
	}

	partitionEnds, err := p.sort()
	if err != nil {
		return nil, err
	}
	if err := p.measure(ctx); err != nil {
		return nil, err
	}

	var paths []string
	var start int64
	for _, end := range partitionEnds {
		files, err := p.writeRange(ctx, start, end)
		if err != nil {
			return nil, err
		}
		paths, start = append(paths, files...), end
	}
	return paths, nil
}

// spool adds bands for a query's columns from one position up to another. Each column is computed only
// once, since that may not be deterministic.
func (p *piecewise) spool(query Query, start, end int) error {
	columns := p.shape.Columns[start:end]
	isIndivisible := len(columns) == 1 || query.Indivisible
	if isIndivisible || len(schema.Leaves(columns...)) <= engine.BandLeaves {
		statement := query.sql()
		if len(columns) < len(p.shape.Columns) {
			statement = query.bandSQL(start, end)
		}
		path, err := p.save(engine.TypedSQL(statement, columns))
		if err == nil {
			p.bands = append(p.bands, band{columns: columns, paths: []string{path}})
			return nil
		}
		if !errors.Is(err, engine.ErrMemory) || isIndivisible {
			return engine.BlameColumn(err, columns)
		}
	}

	middle := (start + end) / 2
	if err := p.spool(query, start, middle); err != nil {
		return err
	}
	return p.spool(query, middle, end)
}

func (p *piecewise) save(query string) (string, error) {
	path, err := p.TempPath()
	if err != nil {
		return "", err
	}
	return path, p.session.Spool(query, path)
}

// sort puts the rows of every band in the order of their partitions, and then the shape's.
// It returns the number of the row after each partition.
func (p *piecewise) sort() (ends []int64, err error) {
	groups := engine.PartitionsSQL(p.shape.Partitions)
	if groups == "" && p.shape.Order == "" {
		return []int64{p.rows}, nil
	}

	sources := make([]string, len(p.bands))
	for i, b := range p.bands {
		sources[i] = "(FROM " + engine.ReadSQL(b.paths) + ")"
	}
	all := strings.Join(sources, " POSITIONAL JOIN ")
	ends, err = p.partitionEnds(all, groups)
	if err != nil {
		return nil, err
	}

	number, rank := engine.UnusedName(p.shape.Columns, "rlfs_row"), p.rankName()
	keys := slices.DeleteFunc([]string{groups, p.shape.Order, number}, func(key string) bool { return key == "" })
	ranks, err := p.save(fmt.Sprintf("SELECT %[3]s, row_number() OVER (ORDER BY %[1]s) - 1 AS %[2]s FROM (SELECT *, row_number() OVER () - 1 AS %[3]s FROM %[4]s)",
		strings.Join(keys, ", "), rank, number, all))
	if err != nil {
		return nil, err
	}

	for i, b := range p.bands {
		// A positional join would gather 2,048 rows, however long they are.
		numbered := fmt.Sprintf("SELECT *, file_row_number FROM %s%s", engine.ReadSQL(b.paths), engine.ByPosition(len(b.columns)))
		ranked := fmt.Sprintf("(%s) AS band(%s, %s) JOIN %s USING (%[3]s)", numbered, engine.NamesSQL(b.columns), number, engine.ReadSQL([]string{ranks}))
		p.bands[i].paths, err = p.sortRanks(ranked, b.columns, 0, p.rows)
		if err != nil {
			return nil, err
		}
		_ = os.Remove(b.paths[0]) // it only takes room
	}
	return ends, nil
}

func (p *piecewise) rankName() string { return engine.UnusedName(p.shape.Columns, "rlfs_rank") }

func (p *piecewise) partitionEnds(source, groups string) (ends []int64, err error) {
	if groups == "" {
		return []int64{p.rows}, nil
	}
	var count, end int64
	err = p.session.Each(fmt.Sprintf("SELECT count(*) FROM %s GROUP BY %[2]s ORDER BY %[2]s", source, groups), nil, []any{&count}, func() error {
		end += count
		ends = append(ends, end)
		return nil
	})
	return ends, err
}

// sortRanks returns files that have, in order, a source's rows with some ranks.
func (p *piecewise) sortRanks(source string, columns []*schema.Column, start, end int64) ([]string, error) {
	rows := fmt.Sprintf("FROM %s WHERE %[2]s >= %[3]d AND %[2]s < %[4]d", source, p.rankName(), start, end)
	sorted, err := p.save("SELECT " + engine.NamesSQL(columns) + " " + rows + " ORDER BY " + p.rankName())
	if !errors.Is(err, engine.ErrMemory) || end-start == 1 {
		return []string{sorted}, err
	}

	// The halves read a copy of just these rows, so that the work is that of a merge sort.
	copied, err := p.save(rows)
	if err != nil {
		return nil, err
	}
	defer os.Remove(copied)
	source, middle := engine.ReadSQL([]string{copied}), (start+end)/2
	first, err := p.sortRanks(source, columns, start, middle)
	if err != nil {
		return nil, err
	}
	second, err := p.sortRanks(source, columns, middle, end)
	return append(first, second...), err
}

// writeRange writes some of the rows as files of the target size.
func (p *piecewise) writeRange(ctx context.Context, start, end int64) (paths []string, err error) {
	sources := map[*footer.Footer]*File{}
	var groups [][]footer.Tile
	var size int64
	for start < end {
		tiles, err := p.writeGroup(ctx, start, end, sources)
		if err != nil {
			return nil, err
		}
		groups = append(groups, tiles)
		start += tiles[0].Group.Rows
		for _, tile := range tiles {
			size += tile.From.FileSize
		}
		if start < end && size < cmp.Or(p.shape.Target, TargetSize) {
			continue
		}

		path, err := p.stitch(ctx, groups, sources)
		if err != nil {
			return nil, err
		}
		paths, groups, size = append(paths, path), nil, 0
		clear(sources)
	}
	return paths, nil
}

// writeGroup writes one row group that begins at a row, as large as memory allows, and adds its files to sources.
func (p *piecewise) writeGroup(ctx context.Context, start, end int64, sources map[*footer.Footer]*File) (tiles []footer.Tile, err error) {
	count := min(end-start, p.groupRows)
	for _, b := range p.bands {
		f, parsed, err := p.writeTile(ctx, b, start, count)
		if errors.Is(err, engine.ErrMemory) && count > 1 {
			p.groupRows = count / 2
			return p.writeGroup(ctx, start, end, sources)
		}
		if err != nil {
			return nil, err
		}
		sources[parsed] = f
		tiles = append(tiles, footer.Tile{From: parsed, Group: parsed.Groups[0]})
	}
	return tiles, nil
}

func (p *piecewise) writeTile(ctx context.Context, b band, start, count int64) (*File, *footer.Footer, error) {
	var ranges []string
	for i, path := range b.paths {
		first := start - b.firstRows[i]
		if first+count > 0 && start < b.firstRows[i+1] {
			ranges = append(ranges, fmt.Sprintf("SELECT * FROM %s%s WHERE file_row_number >= %d AND file_row_number < %d",
				engine.ReadSQL([]string{path}), engine.ByPosition(len(b.columns)), first, first+count))
		}
	}
	return p.writeOneGroup(ctx, p.session, strings.Join(ranges, " UNION ALL "), b.columns, count)
}

// measure finds where each band's files begin, and takes the size of a row group from the band with the longest rows.
func (p *piecewise) measure(ctx context.Context) error {
	p.groupRows = p.rows
	for i, b := range p.bands {
		firstRows := []int64{0}
		var groups int64
		for _, path := range b.paths {
			_, parsed, err := p.openWritten(ctx, path, b.columns)
			if err != nil {
				return err
			}
			firstRows = append(firstRows, firstRows[len(firstRows)-1]+parsed.Rows)
			groups += int64(len(parsed.Groups))
		}
		p.bands[i].firstRows = firstRows
		p.groupRows = min(p.groupRows, (p.rows+groups-1)/groups)
	}
	return nil
}

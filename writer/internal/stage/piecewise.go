package stage

import (
	"context"
	"errors"
	"fmt"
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
	if err := p.spool(query, 0, len(shape.Columns)); err != nil {
		return nil, err
	}
	if err := s.Row("SELECT count(*) FROM "+engine.ReadSQL(p.bands[0].paths), &p.rows); err != nil {
		return nil, err
	}
	if p.rows == 0 {
		return nil, nil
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
		written, err := p.writeRange(ctx, start, end)
		if err != nil {
			return nil, err
		}
		paths = append(paths, written...)
		start = end
	}
	return paths, nil
}

// spool adds bands for a query's columns from one position up to another. Each column is computed only
// once, since that may not be deterministic.
func (p *piecewise) spool(query Query, start, end int) error {
	columns := p.shape.Columns[start:end]
	canHalve := len(columns) != 1 && !query.Indivisible
	if canHalve && len(schema.Leaves(columns...)) > engine.BandLeaves {
		return p.spoolHalves(query, start, end)
	}

	statement := query.sql()
	if len(columns) < len(p.shape.Columns) {
		statement = query.bandSQL(start, end)
	}
	path, err := p.save(engine.TypedSQL(statement, columns))
	if canHalve && errors.Is(err, engine.ErrMemory) {
		return p.spoolHalves(query, start, end)
	}
	if err != nil {
		return engine.BlameColumn(err, columns)
	}

	p.bands = append(p.bands, band{columns: columns, paths: []string{path}})
	return nil
}

func (p *piecewise) spoolHalves(query Query, start, end int) error {
	middle := (start + end) / 2
	if err := p.spool(query, start, middle); err != nil {
		return err
	}
	return p.spool(query, middle, end)
}

// save writes a query's rows to a temporary file, and returns its path.
func (p *piecewise) save(query string) (string, error) {
	path, err := p.TempPath()
	if err != nil {
		return "", err
	}
	if err := p.session.Spool(query, path); err != nil {
		return "", err
	}
	return path, nil
}

// measure finds where each band's files begin, and takes the size of a row group from the band with the longest rows.
func (p *piecewise) measure(ctx context.Context) error {
	p.groupRows = p.rows
	for i, b := range p.bands {
		firstRows := []int64{0}
		var rows, groups int64
		for _, path := range b.paths {
			_, parsed, err := p.openWritten(ctx, path, b.columns)
			if err != nil {
				return err
			}
			rows += parsed.Rows
			groups += int64(len(parsed.Groups))
			firstRows = append(firstRows, rows)
		}

		p.bands[i].firstRows = firstRows
		rowsPerGroup := (p.rows + groups - 1) / groups
		p.groupRows = min(p.groupRows, rowsPerGroup)
	}
	return nil
}

// writeRange writes some of the rows as files of the target size.
func (p *piecewise) writeRange(ctx context.Context, start, end int64) (paths []string, err error) {
	for start < end {
		path, rows, err := p.writeFile(ctx, start, end)
		if err != nil {
			return nil, err
		}
		paths = append(paths, path)
		start += rows
	}
	return paths, nil
}

// writeFile writes rows from start on, until the file has the target size. It returns how many that were.
func (p *piecewise) writeFile(ctx context.Context, start, end int64) (path string, rows int64, err error) {
	sources := filesByFooter{}
	var groups [][]footer.Tile
	var size int64
	for {
		tiles, err := p.writeGroup(ctx, start+rows, end, sources)
		if err != nil {
			return "", 0, err
		}

		groups = append(groups, tiles)
		rows += tiles[0].Group.Rows
		for _, tile := range tiles {
			size += tile.From.FileSize
		}
		if start+rows >= end || size >= p.shape.target() {
			break
		}
	}

	path, err = p.stitch(ctx, groups, sources)
	return path, rows, err
}

// writeGroup writes one row group that begins at a row, as large as memory allows. Each band's share of it
// is a tile, in a file of its own, which is added to sources.
func (p *piecewise) writeGroup(ctx context.Context, start, end int64, sources filesByFooter) (tiles []footer.Tile, err error) {
	count := min(end-start, p.groupRows)
	for _, b := range p.bands {
		f, parsed, err := p.writeOneGroup(ctx, p.session, b.rowsSQL(start, count), b.columns, count)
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

// rowsSQL is a query for some consecutive rows of a band, which may lie in several of its files.
func (b band) rowsSQL(start, count int64) string {
	var queries []string
	for i, path := range b.paths {
		overlaps := start+count > b.firstRows[i] && start < b.firstRows[i+1]
		if !overlaps {
			continue
		}

		source := readSQL(path) + engine.ByPosition(len(b.columns))
		first := start - b.firstRows[i]
		queries = append(queries, fmt.Sprintf("SELECT * FROM %s WHERE file_row_number >= %d AND file_row_number < %d", source, first, first+count))
	}
	return strings.Join(queries, " UNION ALL ")
}

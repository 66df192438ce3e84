package ducklake

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/lakes/ducklake/spec"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// dataFile works out when each row of a file begins and ends. For some, only other files say.
type dataFile struct {
	*fileRow
	source *Source
	table  *tableRows
	file   *lakes.File

	deletions []deletion
	// arrivals are the snapshots at which the rows of a merged file begin, and arrivalsSQL is a table
	// of each row's position and snapshot.
	arrivals    []int64
	arrivalsSQL string
}

// deletion is positions that are deleted during some snapshots.
type deletion struct {
	lakes.Life
	positions []int64
}

func (s *Source) newDataFile(t *tableRows, row *fileRow) (*dataFile, error) {
	location, err := s.locate(t, row.path)
	if err != nil {
		return nil, err
	}
	f := &dataFile{fileRow: row, source: s, table: t}
	f.file = &lakes.File{Location: location, Size: row.size, Rows: row.rows, Interpret: f.interpret}
	return f, nil
}

// name is the same from one import to the next.
func (f *dataFile) name() string {
	return fmt.Sprintf("file %d %.4x", f.id, sha256.Sum256([]byte(f.path.text)))
}

func (f *dataFile) pieces(ctx context.Context, versions lakes.Versions, files lakes.Files) ([]*lakes.Piece, error) {
	f.addDeletions(lakes.Life{End: lakes.Open}, f.inlinedDeletes)
	for _, row := range f.deleteFiles {
		if !versions.See(row.Life) {
			continue
		}
		if err := f.readDeleteFile(ctx, row, files); err != nil {
			return f.asProblem(err)
		}
	}

	stillArriving := f.partialMax != nil && *f.partialMax > versions[0].ID
	if stillArriving {
		if err := f.readArrivals(ctx, files); err != nil {
			return f.asProblem(err)
		}
	}

	moments := append([]int64{f.Begin, f.End}, f.arrivals...)
	for _, d := range f.deletions {
		moments = append(moments, d.Begin, d.End)
	}
	return timeline(versions, moments, f.piecesAt), nil
}

// piecesAt returns one piece for each arrival so far, until all have arrived, and from then on one for the whole file.
func (f *dataFile) piecesAt(snapshot int64) (pieces []*lakes.Piece) {
	if !f.Has(snapshot) {
		return nil
	}

	var lost int64
	for _, d := range f.deletions {
		if d.Has(snapshot) {
			lost += int64(len(d.positions))
		}
	}

	arrivals := []int64{allRows}
	if arrived, _ := slices.BinarySearch(f.arrivals, snapshot+1); arrived < len(f.arrivals) {
		arrivals = f.arrivals[:arrived]
	}
	name := f.name()
	for _, arrival := range arrivals {
		p := &lakes.Piece{Table: f.table.id, Signature: signature(name, arrival, lost), File: f.file}
		if lost > 0 || arrival != allRows {
			p.Deleted = func(context.Context, lakes.Files) (lakes.Deletes, error) { return f.deletedAt(snapshot, arrival), nil }
		}
		pieces = append(pieces, p)
	}
	return pieces
}

func (f *dataFile) deletedAt(snapshot, arrival int64) (deletes lakes.Deletes) {
	if arrival != allRows {
		deletes.Query = fmt.Sprintf("SELECT position FROM %s WHERE snapshot <> %d", f.arrivalsSQL, arrival)
	}
	for _, d := range f.deletions {
		if d.Has(snapshot) {
			deletes.Positions = append(deletes.Positions, d.positions...)
		}
	}
	return deletes
}

func (f *dataFile) addDeletions(life lakes.Life, bySnapshot map[int64][]int64) {
	for _, snapshot := range slices.Sorted(maps.Keys(bySnapshot)) {
		since := lakes.Life{Begin: snapshot, End: lakes.Open}
		f.deletions = append(f.deletions, deletion{Life: life.Within(since), positions: bySnapshot[snapshot]})
	}
}

func (f *dataFile) readDeleteFile(ctx context.Context, row deleteFileRow, files lakes.Files) error {
	location, err := f.source.locate(f.table, row.path)
	if err != nil {
		return err
	}

	return files.With(ctx, location, func(path string) error {
		bySnapshot, err := f.readPositions(ctx, path, row.format)
		if err != nil {
			return fmt.Errorf("the DuckLake's delete file %s: %w", location, err)
		}
		f.addDeletions(row.Life, bySnapshot)
		return nil
	})
}

// readPositions returns a delete file's positions by the snapshot from which each counts, which is zero if it does not say.
func (f *dataFile) readPositions(ctx context.Context, path, format string) (bySnapshot map[int64][]int64, err error) {
	switch format {
	case "puffin":
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		positions, err := readVector(data, f.rows, f.source.access.Memory)
		if err != nil {
			return nil, err
		}
		return map[int64][]int64{0: positions}, nil

	case "parquet":
		err = f.source.access.Engine.With(ctx, func(s *engine.Session) (err error) {
			bySnapshot, err = f.queryPositions(s, engine.ReadSQL([]string{path}))
			return err
		})
		return bySnapshot, err

	default:
		return nil, fault.Invalid.Errorf("its format, %s, is not one of DuckLake %s", format, spec.Version)
	}
}

func (f *dataFile) queryPositions(s *engine.Session, table string) (map[int64][]int64, error) {
	columns, err := s.Describe("SELECT * FROM " + table)
	if err != nil {
		return nil, err
	}
	since := "0"
	if slices.ContainsFunc(columns, func(c engine.ResultColumn) bool { return c.Name == snapshotColumn }) {
		since = "coalesce(" + names.Identifier(snapshotColumn) + ", 0)"
	}

	var position, snapshot int64
	bySnapshot := map[int64][]int64{}
	err = s.Each("SELECT pos, "+since+" FROM "+table, nil, []any{&position, &snapshot}, func() error {
		if position < 0 || position >= f.rows {
			return fault.Invalid.Errorf("it deletes row %d of a file of %d", position, f.rows)
		}
		bySnapshot[snapshot] = append(bySnapshot[snapshot], position)
		return nil
	})
	return bySnapshot, err
}

func (f *dataFile) readArrivals(ctx context.Context, files lakes.Files) error {
	path, err := files.Column(ctx, f.file, snapshotColumn)
	if err != nil || path == "" {
		return err
	}
	f.arrivalsSQL = fmt.Sprintf("(SELECT file_row_number AS position, greatest(%s, %d) AS snapshot FROM %s)",
		footer.SubsetName(0), f.Begin, engine.ReadSQL([]string{path}))

	return f.source.access.Engine.With(ctx, func(s *engine.Session) error {
		var arrival int64
		f.arrivals = nil // the engine may try again
		return s.Each("SELECT DISTINCT snapshot FROM "+f.arrivalsSQL+" ORDER BY 1", nil, []any{&arrival}, func() error {
			f.arrivals = append(f.arrivals, arrival)
			return nil
		})
	})
}

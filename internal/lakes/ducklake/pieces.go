package ducklake

import (
	"context"
	"fmt"
	"slices"

	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// Pieces returns the rows that some tables have at any of some snapshots. A piece is a data file less
// what has been deleted from it, the part of a merged file that one snapshot added, or the inlined rows
// that one snapshot added.
func (s *Source) Pieces(ctx context.Context, tables []int64, versions lakes.Versions, files lakes.Files) ([]*lakes.Piece, error) {
	rows, err := s.readFiles(ctx, tables, versions)
	if err != nil {
		return nil, err
	}

	var origins []origin
	for _, id := range tables {
		if s.tables[id] == nil { // it has gone with its snapshots
			continue
		}
		found, err := s.originsOf(s.tables[id], rows[id], versions)
		if err != nil {
			return nil, err
		}
		origins = append(origins, found...)
	}

	pieces := make([][]*lakes.Piece, len(origins))
	err = files.Each(ctx, "reading deletes", len(origins), func(ctx context.Context, i int) (err error) {
		pieces[i], err = origins[i].pieces(ctx, versions, files)
		return err
	})
	if err != nil {
		return nil, err
	}
	return slices.Concat(pieces...), nil
}

// origin is where some of a table's rows are: a data file, or the inlined rows that one snapshot added.
type origin interface {
	pieces(context.Context, lakes.Versions, lakes.Files) ([]*lakes.Piece, error)
}

// originsOf returns those that any of some snapshots can see.
func (s *Source) originsOf(t *tableRows, files []*fileRow, versions lakes.Versions) (origins []origin, err error) {
	isSeen := func(life lakes.Life) bool {
		return slices.ContainsFunc(t.names, func(name nameRow) bool { return versions.See(life.Within(name.Life)) })
	}

	for _, row := range files {
		if !isSeen(row.Life) {
			continue
		}
		file, err := s.newDataFile(t, row)
		if err != nil {
			return nil, err
		}
		origins = append(origins, file)
	}

	for _, inlined := range t.inlined {
		for _, rows := range s.insertsOf(t, inlined) {
			if isSeen(rows.Life) {
				origins = append(origins, rows)
			}
		}
	}
	return origins, nil
}

// allRows is the arrival of a piece that is not a part of a merged file.
const allRows = -1

// signature names a piece by its origin, the snapshot at which its rows arrived, and how many rows the
// origin has lost. Rows are only ever deleted, so their count tells which are. Roots store this text.
func signature(origin string, arrival, lost int64) string {
	return fmt.Sprintf("%s/%d/%d", origin, arrival, lost)
}

// timeline returns an origin's pieces with their lives. They can change only at the given moments, and
// piecesAt returns them as they are at a snapshot.
func timeline(versions lakes.Versions, moments []int64, piecesAt func(snapshot int64) []*lakes.Piece) (all []*lakes.Piece) {
	var snapshots []int64
	for _, moment := range moments {
		if later := versions.From(moment); len(later) > 0 {
			snapshots = append(snapshots, later[0].ID)
		}
	}
	slices.Sort(snapshots)

	alive := map[string]*lakes.Piece{}
	for _, snapshot := range slices.Compact(snapshots) {
		before := alive
		alive = map[string]*lakes.Piece{}
		for _, p := range piecesAt(snapshot) {
			if same := before[p.Signature]; same != nil {
				alive[p.Signature] = same
				delete(before, p.Signature)
				continue
			}
			p.Life = lakes.Life{Begin: snapshot, End: lakes.Open}
			alive[p.Signature] = p
			all = append(all, p)
		}
		for _, ended := range before {
			ended.End = snapshot
		}
	}
	return all
}

// asProblem turns an error that is a file's own fault into a piece, so that only its table fails.
func (f *dataFile) asProblem(err error) ([]*lakes.Piece, error) {
	if !fault.Invalid.Is(err) {
		return nil, err
	}
	life := asOf(f.Life, f.source.versions.Newest())
	return []*lakes.Piece{{Life: life, Table: f.table.id, Signature: f.name(), Problem: err}}, nil
}

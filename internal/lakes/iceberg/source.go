package iceberg

import (
	"context"
	"slices"

	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// source is some versions of the table.
type source struct {
	*state
	outline *lakes.Outline
	// points has one for each of the outline's versions.
	points []point
}

// Outline has the versions that were opened.
func (s *source) Outline() *lakes.Outline { return s.outline }

// Close has nothing to release.
func (s *source) Close(context.Context) {}

// point returns the table as it is at a version.
func (s *source) point(version int64) (point, error) {
	at := s.outline.Versions.Position(version+1) - 1
	if at < 0 {
		return point{}, noVersion(version)
	}

	p := s.points[at]
	if p.schema == nil {
		return point{}, fault.Invalid.Errorf("%s lacks the schema of snapshot %s", s.metadata.name, p.snapshot.ID)
	}
	return p, nil
}

// Define returns a version's own columns. The table's comment is as it is now.
func (s *source) Define(_, version int64, notice lakes.Notice) (*schema.Definition, error) {
	p, err := s.point(version)
	if err != nil {
		return nil, err
	}
	columns, err := p.schema.columns(notice)
	if err != nil {
		return nil, err
	}

	definition := &schema.Definition{Columns: columns, Comment: string(s.Properties.Comment), NextColumnId: int64(s.LastColumnID) + 1}
	for path := range schema.All(columns) {
		definition.NextColumnId = max(definition.NextColumnId, path.Column().Id+1)
	}
	definition.PartitionBy = p.spec.keys(columns, notice)
	return definition, nil
}

// Pieces returns each data file less what is deleted from it, for as long as that stays the same.
func (s *source) Pieces(ctx context.Context, tables []int64, versions lakes.Versions, files lakes.Files) ([]*lakes.Piece, error) {
	if !slices.Contains(tables, lakes.OnlyTable) {
		return nil, nil
	}

	line := newTimeline(s.state, files)
	for batch := range slices.Chunk(versions, lakes.ParallelRequests) {
		points := make([]point, len(batch))
		for i, version := range batch {
			p, err := s.point(version.ID)
			if err != nil {
				return nil, err
			}
			points[i] = p
		}
		if err := line.advance(ctx, points); err != nil {
			return nil, err
		}
	}
	return line.pieces(), nil
}

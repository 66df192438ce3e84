package delta

import (
	"context"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// source is some versions of a table. Once its builder has finished, it does not change.
type source struct {
	*table
	outline *lakes.Outline
	// shapes has one for each of the outline's redefinitions.
	shapes []*shape
	// storedAs is by id, for the columns of all shapes.
	storedAs map[int64]storedColumn
	pieces   []*piece
	// dataFiles are by their signatures.
	dataFiles map[string]*dataFile
}

func newSource(t *table, versions lakes.Versions) *source {
	outline := t.outline(slices.Clone(versions))
	outline.Marks = nil
	return &source{table: t, outline: outline, storedAs: map[int64]storedColumn{}, dataFiles: map[string]*dataFile{}}
}

// Outline has the versions that were opened.
func (s *source) Outline() *lakes.Outline { return s.outline }

// Define refuses a version whose protocol or columns cannot be shown.
func (s *source) Define(_, version int64, _ lakes.Notice) (*schema.Definition, error) {
	before, _ := slices.BinarySearch(s.outline.Tables[lakes.OnlyTable].Redefinitions, version+1)
	if before == 0 {
		return nil, s.noVersion(label(version))
	}

	then := s.shapes[before-1]
	if then.refusal != nil {
		return nil, then.refusal
	}
	return proto.CloneOf(then.definition), nil
}

// Pieces makes no request. It returns copies, since an importer notes its own problems in them.
func (s *source) Pieces(_ context.Context, tables []int64, versions lakes.Versions, _ lakes.Files) (pieces []*lakes.Piece, _ error) {
	if !slices.Contains(tables, lakes.OnlyTable) {
		return nil, nil
	}

	for _, p := range s.pieces {
		if versions.See(p.Life) {
			copied := p.Piece
			pieces = append(pieces, &copied)
		}
	}
	return pieces, nil
}

// Close has nothing to release.
func (s *source) Close(context.Context) {}

package iceberg

import (
	"context"
	"database/sql"
	"fmt"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/format/deletions"
	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// positionsByFile is what a file of position deletes has, by the recorded paths of data files.
type positionsByFile map[string]*roaring64.Bitmap

// readDeletes returns what some deletes take from a data file.
func (s *state) readDeletes(ctx context.Context, files lakes.Files, data *entry, a applying) (deletes lakes.Deletes, err error) {
	for _, f := range slices.Concat(a.inPartition.files, a.global.files) {
		deletes.Keys = append(deletes.Keys, f.keys)
	}

	for _, f := range a.positions {
		positions, err := s.positionsIn(ctx, files, f, data)
		if err != nil {
			return lakes.Deletes{}, err
		}
		if err := s.checkPositionCount(int64(len(deletes.Positions) + len(positions))); err != nil {
			return lakes.Deletes{}, err
		}
		deletes.Positions = append(deletes.Positions, positions...)
	}
	return deletes, nil
}

// checkPositionCount refuses more deleted rows of one file than memory holds.
func (s *state) checkPositionCount(count int64) error {
	if count > s.access.Memory/deletions.PositionBytes {
		return fault.Invalid.Errorf("the %d rows that are deleted from it do not fit in the budget of memory; raise ‹memory›", count)
	}
	return nil
}

func (s *state) positionsIn(ctx context.Context, files lakes.Files, f *liveFile, data *entry) ([]int64, error) {
	if f.isVector() {
		return s.readVector(ctx, f.entry, data.rows)
	}

	byFile, err := s.readPositions(ctx, files, f)
	if err != nil {
		return nil, err
	}
	bitmap := byFile[data.path]
	if bitmap == nil {
		return nil, nil
	}
	if err := s.checkPositionCount(int64(bitmap.GetCardinality())); err != nil {
		return nil, err
	}

	positions := make([]int64, 0, bitmap.GetCardinality())
	for all := bitmap.Iterator(); all.HasNext(); {
		positions = append(positions, int64(all.Next()))
	}
	return positions, nil
}

// readPositions reads a file of position deletes once for all the data files that it is for.
func (s *state) readPositions(ctx context.Context, files lakes.Files, f *liveFile) (positionsByFile, error) {
	return s.caches.positions.Load(ctx, f.identity, func() (byFile positionsByFile, cost int64, err error) {
		err = files.With(ctx, f.file.Location, func(path string) error {
			err := s.access.Engine.With(ctx, func(session *engine.Session) (err error) {
				byFile, err = s.queryPositions(session, path)
				return err
			})
			if err != nil {
				return fmt.Errorf("the Iceberg delete file %s cannot be read: %w", f.file.Location, err)
			}
			return nil
		})

		const perBitmap = 256
		for path, positions := range byFile {
			positions.RunOptimize()
			cost += perBitmap + int64(len(path)) + int64(positions.GetSizeInBytes())
		}
		return byFile, cost, err
	})
}

func (s *state) queryPositions(session *engine.Session, path string) (positionsByFile, error) {
	// No file has so many rows. The limit keeps what a position costs in a bitmap small.
	const pastAnyFile = 1 << 40

	var target sql.NullString
	var position sql.NullInt64
	byFile := positionsByFile{}
	query := "SELECT CAST(file_path AS VARCHAR), CAST(pos AS BIGINT) FROM " + engine.ReadSQL([]string{path}, "binary_as_string = true")
	err := session.Each(query, nil, []any{&target, &position}, func() error {
		if !target.Valid || !position.Valid || position.Int64 < 0 || position.Int64 >= pastAnyFile {
			return fault.Invalid.Errorf("a row of it has no path, or no possible position")
		}

		positions := byFile[target.String]
		if positions == nil {
			positions = roaring64.New()
			byFile[target.String] = positions
		}
		positions.Add(uint64(position.Int64))
		return s.access.CheckFileCount(len(byFile))
	})
	return byFile, err
}

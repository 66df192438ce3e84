package stage

import (
	"context"
	"fmt"
	"os"

	"github.com/rlfs/rlfs/internal/engine"
)

// The engine's work for each partition that a query writes grows with their number. So the rows of many
// partitions are first dealt into lots, of about lotPartitions each, and then written a lot at a time.
const (
	lotPartitions = 256
	dealFrom      = 4 * lotPartitions
)

// copyScattered is copyTo for rows that may lie in very many partitions.
func (j *Job) copyScattered(ctx context.Context, s *engine.Session, query string, shape Shape) ([]string, error) {
	mayBeScattered := len(shape.Partitions) > 0 && !shape.FewPartitions && shape.Rows >= dealFrom
	if !mayBeScattered {
		return j.copyTo(ctx, s, query, shape.output())
	}

	typed := engine.TypedSQL(query, shape.Columns)
	var partitions int64
	err := s.Row("SELECT count(DISTINCT "+partitionHashSQL(shape)+") FROM ("+typed+")", &partitions)
	if err != nil {
		return nil, engine.BlameColumn(err, shape.Columns)
	}

	if partitions < dealFrom {
		return j.copyTo(ctx, s, query, shape.output())
	}
	return j.copyInLots(ctx, s, typed, shape, partitions/lotPartitions)
}

func partitionHashSQL(shape Shape) string {
	return "hash(" + engine.PartitionsSQL(shape.Partitions) + ")"
}

// copyInLots takes a query whose columns already have the shape's names and types.
func (j *Job) copyInLots(ctx context.Context, s *engine.Session, typed string, shape Shape, count int64) (paths []string, err error) {
	folder, err := j.TempPath()
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)

	lotColumn := engine.UnusedName(shape.Columns, "rlfs_lot")
	dealt := fmt.Sprintf("SELECT *, %s %% %d AS %s FROM (%s)", partitionHashSQL(shape), count, lotColumn, typed)
	lots, err := s.Deal(dealt, folder, lotColumn)
	if err != nil {
		return nil, engine.BlameColumn(err, shape.Columns)
	}

	for _, files := range lots {
		written, err := j.copyTo(ctx, s, "SELECT * FROM "+engine.ReadSQL(files), shape.output())
		if err != nil {
			return nil, err
		}
		paths = append(paths, written...)
	}
	return paths, nil
}

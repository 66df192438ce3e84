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
	if len(shape.Partitions) == 0 || shape.FewPartitions || shape.Rows < dealFrom {
		return j.copyTo(ctx, s, query, shape.output())
	}
	typed, partition := engine.TypedSQL(query, shape.Columns), "hash("+engine.PartitionsSQL(shape.Partitions)+")"
	var partitions int64
	err := s.Row("SELECT count(DISTINCT "+partition+") FROM ("+typed+")", &partitions)
	if err != nil {
		return nil, engine.BlameColumn(err, shape.Columns)
	}
	if partitions < dealFrom {
		return j.copyTo(ctx, s, query, shape.output())
	}

	folder, err := j.TempPath()
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)
	lot := engine.UnusedName(shape.Columns, "rlfs_lot")
	lots, err := s.Deal(fmt.Sprintf("SELECT *, %s %% %d AS %s FROM (%s)", partition, partitions/lotPartitions, lot, typed), folder, lot)
	if err != nil {
		return nil, engine.BlameColumn(err, shape.Columns)
	}

	var paths []string
	for _, files := range lots {
		written, err := j.copyTo(ctx, s, "SELECT * FROM "+engine.ReadSQL(files), shape.output())
		if err != nil {
			return nil, err
		}
		paths = append(paths, written...)
	}
	return paths, nil
}

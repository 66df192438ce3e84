package iceberg

import (
	"golang.org/x/sync/semaphore"

	"github.com/rlfs/rlfs/internal/platform/memo"
)

// caches keep what has been read of a table from one look to the next. Iceberg never changes a file.
type caches struct {
	lists     *memo.Cache[string, []manifestRef]
	manifests *memo.Cache[manifestRef, []*entry]
	positions *memo.Cache[string, positionsByFile]
	puffins   *memo.Cache[string, []byte]
	tails     *memo.Cache[int64, point]

	// inFlight has a unit for each byte of the manifests that are being read, up to mostInFlight.
	inFlight     *semaphore.Weighted
	mostInFlight int64
}

func newCaches(budget int64) *caches {
	return &caches{
		lists:        memo.New[string, []manifestRef](budget / 32),
		manifests:    memo.New[manifestRef, []*entry](budget / 4),
		positions:    memo.New[string, positionsByFile](budget / 8),
		puffins:      memo.New[string, []byte](budget / 8),
		tails:        memo.New[int64, point](budget / 64),
		inFlight:     semaphore.NewWeighted(budget / 4),
		mostInFlight: budget / 4,
	}
}

// keepTail remembers the line's last version if the next commit will take it off the line.
func (c *caches) keepTail(line []point) {
	last := line[len(line)-1]
	if last.isTail {
		const perByteOfSchema = 8
		c.tails.Put(last.id, last, int64(len(last.schema.Fields))*perByteOfSchema)
	}
}

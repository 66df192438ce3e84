package iceberg

import (
	"context"
	"fmt"

	"github.com/rlfs/rlfs/internal/format/deletions"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/storage/store"
)

// readVector returns the positions in a deletion vector for a file of some rows. Its entry says where
// it lies in its Puffin file, so that file's own footer is not needed.
func (s *state) readVector(ctx context.Context, e *entry, rows int64) ([]int64, error) {
	if err := s.checkPositionCount(e.rows); err != nil {
		return nil, err
	}
	objects, key, err := s.home.find(e.path)
	if err != nil {
		return nil, err
	}
	location := objects.Location.Join(key)
	blob, err := s.readBlob(ctx, objects, key, e)
	if err != nil {
		return nil, readFailure(err, location)
	}

	positions, err := parseVector(blob, e.rows, rows)
	if err != nil {
		return nil, fault.Invalid.Errorf("the deletion vector at byte %d of %s is damaged: %s", e.offset, location, err.Error())
	}
	return positions, nil
}

// readBlob reads a Puffin file whole and once, unless it is large, since it may have the vectors of many data files.
func (s *state) readBlob(ctx context.Context, objects *store.Store, key string, e *entry) ([]byte, error) {
	const pastAnyFile = 1 << 60

	limit := largestFile(s.access.Memory)
	if e.length > limit || e.offset > pastAnyFile {
		return nil, fault.Invalid.Errorf("a deletion vector in %s is recorded as %d bytes from byte %d; if that is right, raise ‹memory›", e.path, e.length, e.offset)
	}

	isLarge := e.size > s.access.Memory/32
	if isLarge {
		blob := make([]byte, e.length)
		_, err := objects.ReadInto(ctx, key, e.offset, blob)
		return blob, err
	}

	whole, err := s.caches.puffins.Load(ctx, e.path, func() ([]byte, int64, error) {
		data, err := objects.ReadAll(ctx, key, limit)
		return data, int64(len(data)), err
	})
	if err != nil {
		return nil, err
	}
	size := int64(len(whole))
	return whole[min(e.offset, size):min(e.offset+e.length, size)], nil
}

// parseVector reads a blob that must have count positions, all of which lie before rows, if that is known.
func parseVector(blob []byte, count, rows int64) ([]int64, error) {
	vector, err := deletions.Unwrap(blob)
	if err != nil {
		return nil, err
	}
	positions, err := deletions.Exactly(vector, count)
	if err != nil {
		return nil, err
	}

	isPastTheEnd := rows >= 0 && count > 0 && positions[count-1] >= rows
	if isPastTheEnd {
		return nil, fmt.Errorf("it deletes row %d of a file of %d", positions[count-1], rows)
	}
	return positions, nil
}

package stage

import (
	"context"
	"encoding/binary"
	"errors"

	"github.com/rlfs/rlfs/internal/storage/store"
)

const (
	// An object up to this size is fetched whole with its footer, which spares its first reader a request.
	fetchedWhole = 128 << 10
	leastTail    = 8 << 10
	// trailerSize is that of the footer's length and the magic, which end a Parquet file.
	trailerSize = 8
)

// Pin is Register for a Parquet file that is expected to have some size. If it has, one request gets both its
// version and its footer. The file is returned with its true size in any case.
func (j *Job) Pin(ctx context.Context, name string, size int64) (*File, store.Info, error) {
	objects, key, err := j.Data.Places.Find(name)
	if err != nil {
		return nil, store.Info{}, err
	}

	tail := make([]byte, j.tailToFetch(size))
	info, err := objects.ReadInto(ctx, key, max(size-int64(len(tail)), 0), tail)
	if errors.Is(err, store.ErrSize) { // it is shorter
		tail = nil
		info, err = objects.Stat(ctx, key)
	}
	if err != nil {
		return nil, store.Info{}, err
	}
	if info.Size != size {
		tail = nil
	}

	file, err := j.PinSeen(name, info, tail)
	return file, info, err
}

// tailToFetch goes by the last footer, since those of one table are much alike.
func (j *Job) tailToFetch(size int64) int64 {
	if size <= fetchedWhole {
		return max(size, 1)
	}
	return min(max(leastTail, j.lastFooter.Load()*5/4), size)
}

// PinSeen is Pin for an object whose last bytes the caller has read already. It makes no request.
func (j *Job) PinSeen(name string, info store.Info, tail []byte) (*File, error) {
	file, err := j.register(name, info, false)
	if err != nil || len(tail) < trailerSize {
		return file, err
	}

	object, err := j.Data.Object(name, info.Size, info.Version)
	if err != nil {
		return nil, err
	}
	j.Data.Cache.Offer(object, tail)

	footerSize := trailerSize + int64(binary.LittleEndian.Uint32(tail[len(tail)-trailerSize:]))
	j.lastFooter.Store(min(footerSize, mostGuessed))
	file.tail, err = j.spill.addBytes(tail[max(int64(len(tail))-footerSize, 0):])
	return file, err
}

// mostGuessed keeps one huge or damaged footer from making the next requests large.
const mostGuessed = 1 << 20

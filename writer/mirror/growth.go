package mirror

import (
	"context"
	"strconv"
)

// firstSizeKey is an object beside the root's own, which tells later processes how much the mirror has grown.
const firstSizeKey = "first-size"

// hasBeenOfUse reports whether this process has seen a version in the mirror.
func (m *mirror) hasBeenOfUse() bool { return m.firstSize.Load() > 0 }

// writeFirstSize runs within change.
func (m *mirror) writeFirstSize(ctx context.Context) error {
	return m.places.Root.PutBytes(ctx, firstSizeKey, strconv.AppendInt(nil, m.file.Size(), 10))
}

// readFirstSize returns the present size if no other is on record.
func (m *mirror) readFirstSize(ctx context.Context) int64 {
	const longest = 20
	text, err := m.places.Root.ReadAll(ctx, firstSizeKey, longest)
	if err != nil {
		return m.file.Size()
	}
	size, err := strconv.ParseInt(string(text), 10, 64)
	if err != nil || size <= 0 {
		return m.file.Size()
	}
	return size
}

// isOutgrown reports whether most of the mirror is history. A new one then takes over, so that the cache can evict this.
func (m *mirror) isOutgrown() bool {
	const least, growth = 64 << 20, 4
	return m.file.Size() > max(least, growth*m.firstSize.Load())
}
